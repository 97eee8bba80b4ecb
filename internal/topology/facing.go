package topology

import (
	"regexp"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// facings are tried in order, so that "oob-spine" is for management.
var facings = []struct {
	facing fabric.Facing
	words  *regexp.Regexp
}{
	{fabric.FacesManagement, anyWord(`oobm?|oobsw|out.of.band|(?:bmc)?mgmt(?:sw|torrouter)?|management|bmc|ipmi|console|keep.?alive|heartbeat`)},
	{fabric.FacesFabric, anyWord(`(?:super)?spines?|isl|peer.?link|[mv]lag.peer`)},
	{fabric.FacesOutside, anyWord(`border|wan|internet|isp|firewall|fw|external|edge`)},
}

func anyWord(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^a-z])(?:` + words + `)(?:$|[^a-z])`)
}

// FacingOf returns what a device's name or role, or a port's description, says that it is for.
func FacingOf(text string) fabric.Facing {
	text = strings.ToLower(text)
	for _, f := range facings {
		if text != "" && f.words.MatchString(text) {
			return f.facing
		}
	}
	return 0
}
