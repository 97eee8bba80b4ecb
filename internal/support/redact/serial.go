package redact

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
	"github.com/rocevet/rocevet/internal/fabric"
)

// SerialsIn returns the sorted serial numbers of a model's optics and cables.
func SerialsIn(model *fabric.Fabric) (serials []string) {
	for _, device := range model.Devices {
		for _, port := range device.Ports {
			if port.NIC != nil && port.NIC.Signal().Module.Value().Serial != "" {
				serials = append(serials, port.NIC.Signal().Module.Value().Serial)
			}
		}
	}
	slices.Sort(serials)
	return slices.Compact(serials)
}

var (
	// serialLine matches the line of `ethtool -m` and of mlxlink, and takes the serial number.
	serialLine = lazyregexp.MustCompile(`(?m)(Vendor (?:SN|Serial Number)"?[ \t]*:[ \t]*"?)([^"\r\n]*[^"\s])`)
	// modulePage matches half a page of a module's memory in a snapshot.
	modulePage = lazyregexp.MustCompile(`"[A-Za-z0-9+/]{171}="`)
)

// renameSerials changes serial numbers only where a tool prints them or a module stores them, since a short one can be any word.
func (r *Renamer) renameSerials(text string) string {
	if strings.Contains(text, "Vendor S") {
		text = serialLine.ReplaceAllStringFunc(text, func(line string) string {
			match := serialLine.FindStringSubmatch(line)
			return match[1] + r.serial(match[2])
		})
	}
	if !strings.Contains(text, `"i2c"`) {
		return text
	}
	return modulePage.ReplaceAllStringFunc(text, func(quoted string) string {
		page, _ := base64.StdEncoding.DecodeString(strings.Trim(quoted, `"`)) // the pattern lets nothing else through
		// Within its half page, SFF-8472 and SFF-8636 have it at the first of these offsets, and CMIS at the second.
		for _, at := range []int{68, 38} {
			const length = 16
			field := page[at : at+length]
			serial := string(bytes.Trim(field, " \x00"))
			if _, found := slices.BinarySearch(r.serials, serial); found {
				copy(field, bytes.Replace(field, []byte(serial), []byte(r.serial(serial)), 1))
				break
			}
		}
		return `"` + base64.StdEncoding.EncodeToString(page) + `"`
	})
}

// serial returns a stand-in of the same length and shape, so that both ends of a cable still show the same one.
func (r *Renamer) serial(original string) string {
	if original == "N/A" {
		return original
	}
	sum, standIn := r.hash('s', []byte(original)), []byte(original)
	for i, c := range standIn {
		switch random := sum[i%len(sum)]; {
		case c >= '0' && c <= '9':
			standIn[i] = '0' + random%10
		case c|0x20 >= 'a' && c|0x20 <= 'z':
			standIn[i] = 'A' + random%26
		}
	}
	return r.record(original, string(standIn))
}
