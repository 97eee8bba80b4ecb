package host

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/rocevet/rocevet/internal/fabric"
)

var (
	uname = &format{name: "uname", parse: parseUname}
	lspci = &format{name: "lspci", parse: parseLspci}
	lsmod = &format{name: "lsmod", parse: func(o *output) {
		if !o.Filtered {
			o.h.readModules(o.Text, o.at(o.Line))
		}
	}}
)

func parseUname(o *output) {
	for number, line := range o.lines() {
		words := strings.Fields(line)
		if len(words) > 2 && words[0] == "Linux" && isDigits(words[2][:1]) {
			words = words[2:]
		}
		if isDigits(words[0][:1]) {
			o.h.kernel.set(o.h, strings.Clone(words[0]), o.at(number))
		}
	}
}

// readModules reads a list with one module first on each line.
func (h *host) readModules(text string, source fabric.Source) {
	modules := map[string]bool{}
	for line := range strings.Lines(text) {
		if name := firstWord(strings.TrimSpace(line)); isName(name) && name != "Module" && !isChatter(name) {
			modules[unique.Make(name).Value()] = true // hosts have much the same modules
		}
	}
	if len(modules) > 0 {
		h.modules.set(h, modules, source)
	}
}

// loadedModules takes a module for loaded if any current input lists it: the lists of one host rarely agree in full.
func (h *host) loadedModules() fabric.Fact[map[string]bool] {
	lists := h.modules.current()
	if len(lists) < 2 {
		return h.modules.fact(h, subject{"the loaded modules", h.name}, noModules)
	}
	loaded := map[string]bool{}
	for _, list := range lists {
		maps.Copy(loaded, list.Value())
	}
	return fabric.Known(loaded, lists[0].Source())
}

// parseLspci reads the link and the kind of each network function from `lspci -vv`.
func parseLspci(o *output) {
	var slot *pciSlot
	for number, line := range o.lines() {
		address := firstWord(line)
		if len(address) == len("3b:00.0") {
			address = "0000:" + address
		}
		if isPCIAddress(address) {
			if slot = nil; strings.Contains(line, "Ethernet controller") || strings.Contains(line, "Infiniband controller") {
				slot = o.h.slotAt(address, o.at(number))
				slot.virtual = slot.virtual || strings.Contains(line, "Virtual Function")
			}
			continue
		}
		key, value := field(line)
		if slot == nil || slot.virtual || (key != "LnkCap" && key != "LnkSta") {
			continue
		}
		speed, width := &slot.speed, &slot.width
		if key == "LnkCap" {
			speed, width = &slot.maxSpeed, &slot.maxWidth
		}
		words := strings.Fields(strings.ReplaceAll(value, ",", " "))
		if rate, ok := gigaTransfers(flagValue(words, "Speed")); ok {
			speed.set(o.h, rate, o.at(number))
		}
		if count, ok := lanes(flagValue(words, "Width")); ok {
			width.set(o.h, count, o.at(number))
		}
	}
}

// gigaTransfers reads "16GT/s" and "16.0 GT/s PCIe".
func gigaTransfers(text string) (float64, bool) {
	rate, err := strconv.ParseFloat(strings.TrimSuffix(firstWord(text), "GT/s"), 64)
	return rate, err == nil && rate >= 2.5 && rate <= 1024
}

func lanes(text string) (int, bool) {
	count, _ := number(strings.TrimPrefix(text, "x"), 32)
	return count, slices.Contains([]int{1, 2, 4, 8, 12, 16, 32}, count)
}

func (s *pciSlot) link(h *host) fabric.Fact[fabric.PCIeLink] {
	if s == nil {
		return fabric.Unknown[fabric.PCIeLink](*noPCIe)
	}
	what := subject{"the PCIe link", s.address.Value()}
	speed, width := s.speed.fact(h, what, noPCIe), s.width.fact(h, what, noPCIe)
	if !speed.Known() {
		return fabric.Unknown[fabric.PCIeLink](speed.Gap())
	}
	return fabric.Map(width, func(lanes int) fabric.PCIeLink {
		return fabric.PCIeLink{GigaTransfers: speed.Value(), Width: lanes, MaxGigaTransfers: s.maxSpeed.value(), MaxWidth: s.maxWidth.value()}
	})
}
