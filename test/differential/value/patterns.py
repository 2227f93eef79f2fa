"""Random regular expressions over a few letters, so that they often match and in several ways."""

from random import Random

LETTERS = "aaabbbcAB1 é"
CHARACTERS = (*"aaaabbbc1Aé", ".", ".", "[ab]", "[^a]", "[^b ]", r"\d", r"\w", r"\s", r"\W")
RARE = ("[[:upper:]]", "[à-ü]", "€", "[€-😀]", r"\.", r"\n", "(?=a)", r"\1", "[a", "(?:)")
PLACES = ("^", "$", r"\m", r"\M", r"\y", r"\Y", r"\A", r"\Z")
REPEATS = ("*", "*", "+", "+", "?", "?", "*?", "+?", "??", "{2}", "{1,2}", "{0,2}?", "{2,}", "{0}")
OPTIONS = ("(?i)", "(?n)", "(?w)", "(?x)", "***=")


def atom(random: Random, depth: int) -> str:
    choice = random.random()
    if choice < 0.35 and depth > 0:
        return f"({random.choice(('', '', '', '?:'))}{alternatives(random, depth - 1)})"
    return random.choice(RARE) if choice > 0.985 else random.choice(CHARACTERS)


def piece(random: Random, depth: int) -> str:
    if random.random() < 0.08:
        return random.choice(PLACES)
    return atom(random, depth) + random.choice(REPEATS) * (random.random() < 0.4)


def alternatives(random: Random, depth: int) -> str:
    def branch() -> str:
        return "".join(piece(random, depth) for _ in range(random.choice((0, 1, 1, 2, 2, 3, 3))))

    return "|".join(branch() for _ in range(random.choice((1, 1, 1, 2, 3))))


def pattern(random: Random) -> str:
    return random.choice(OPTIONS) * (random.random() < 0.1) + alternatives(random, 2)


def subject(random: Random) -> str:
    rare = random.choices("\n€😀É_.", k=random.random() < 0.2)
    letters = random.choices(LETTERS, k=random.randrange(9)) + rare
    return "".join(random.sample(letters, len(letters)))
