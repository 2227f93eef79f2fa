"""The queries of analytics.py. Each has one right answer, and so has each smaller form of it.

- Whatever depends on the order of ties is also ordered by values that tell the rows apart.
- A value that stands for its equals, such as a key or a minimum, has one way to print.
- Floats that are summed are small multiples of a quarter. Variances and correlations of them are
  compared with a tolerance, and are never read by another part of the query.
"""
