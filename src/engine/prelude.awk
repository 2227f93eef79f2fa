# Prints C that defines kernel_prelude: core/compiled/prelude.h, with each of our headers in the
# place of its first #include.
function put(header,    line, parts) {
	if (seen[header]++)
		return
	while ((getline line < ("src/" header)) > 0) {
		if (line ~ /^#include "/) {
			split(line, parts, "\"")
			put(parts[2])
		} else {
			gsub(/[\\"]/, "\\\\&", line)
			print "\"" line "\\n\""
		}
	}
}

BEGIN {
	print "const char kernel_prelude[] ="
	put("core/compiled/prelude.h")
	print ";"
}
