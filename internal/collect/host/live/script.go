package live

import (
	"cmp"
	_ "embed"
	"math"
	"strconv"
	"strings"
)

//go:embed collect.sh
var script string

// Script returns a POSIX shell script that prints a whole transcript of the host
// that runs it. Of the options it follows Sysfs, Window and ReadToS. It reads
// nothing from standard input, so it can be piped to `ssh HOST sh`.
func Script(options Options) string {
	root := strings.TrimRight(cmp.Or(options.Sysfs, sysfs), "/")
	return strings.NewReplacer(
		"@WINDOW@", strconv.Itoa(int(math.Ceil(options.Window.Seconds()))),
		"@READ_TOS@", strconv.FormatBool(options.ReadToS),
		"@SYSFS@", "'"+strings.ReplaceAll(root, "'", `'\''`)+"'",
	).Replace(script)
}
