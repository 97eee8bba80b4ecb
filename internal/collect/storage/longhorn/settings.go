package longhorn

import (
	"encoding/json"
	"math"
	"math/big"
	"math/bits"
	"net/netip"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/rocevet/rocevet/internal/fabric"
)

const (
	interruptModeSetting = "data-engine-interrupt-mode-enabled"
	cpuMaskSetting       = "data-engine-cpu-mask"
	coreCountSetting     = "data-engine-number-of-cpu-cores"
	cpuShareSetting      = "guaranteed-instance-manager-cpu"
	// Before v1.10 the V2 engine had settings of its own, and asked for millicores.
	oldCPUMaskSetting    = "v2-data-engine-cpu-mask"
	oldCPURequestSetting = "v2-data-engine-guaranteed-instance-manager-cpu"
)

// setting returns a Setting's value for the V2 engine. It is given bare, or as JSON by engine.
func setting[T any](r *inventory, name string, parse func(string) (T, bool)) fabric.Fact[T] {
	o := r.objects[settings][name]
	if o == nil {
		return notSupplied[T](settings)
	}
	var byEngine struct{ V2 scalar }
	if json.Unmarshal([]byte(o.Value), &byEngine) != nil {
		byEngine.V2 = o.Value
	}
	return parsed(o, "value", byEngine.V2, parse)
}

func (r *inventory) unapplied() fabric.Fact[[]string] {
	fact := notSupplied[[]string](settings)
	for _, name := range []string{interruptModeSetting, cpuMaskSetting, oldCPUMaskSetting, coreCountSetting} {
		switch o := r.objects[settings][name]; {
		case o == nil || o.Status.Applied == nil:
		case !*o.Status.Applied:
			fact = fabric.Known(append(fact.Value(), name), o.at("status.applied"))
		case !fact.Known():
			fact = fabric.Known[[]string](nil, o.at("status.applied"))
		}
	}
	return fact
}

func boolean(text string) (value, ok bool) {
	value, err := strconv.ParseBool(text)
	return value, err == nil
}

func count(text string) (int, bool) {
	value, err := strconv.ParseUint(text, 10, 16)
	return int(value), err == nil
}

func percent(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && value >= 0 && value <= 100
}

// cpuQuantity reads Kubernetes' "2" and "1500m".
func cpuQuantity(text string) (fabric.Millicores, bool) {
	if len(text) > 16 || strings.ContainsAny(text, "eE") { // a huge exponent takes long to expand
		return 0, false
	}
	quantity, err := resource.ParseQuantity(text)
	return fabric.Millicores(quantity.MilliValue()), err == nil && quantity.Sign() >= 0
}

// cpuRequest reads Longhorn's "1500", which is in millicores, and "1500m".
func cpuRequest(text string) (fabric.Millicores, bool) {
	value, err := strconv.ParseUint(strings.TrimSuffix(text, "m"), 10, 32)
	return fabric.Millicores(value), err == nil
}

func shareOf(allocatable fabric.Millicores, percent float64) fabric.Millicores {
	return fabric.Millicores(math.Round(float64(allocatable) * percent / 100))
}

// coresIn counts the cores of a mask such as "0x3", or of a list such as "0-1,5".
func coresIn(mask string) (int, bool) {
	const maxCores = 4096
	set := new(big.Int)
	if len(mask) > maxCores {
		return 0, false
	}
	if digits, isHex := strings.CutPrefix(strings.ToLower(mask), "0x"); isHex {
		if _, ok := set.SetString(digits, 16); !ok || set.Sign() < 0 {
			return 0, false
		}
	} else {
		for span := range strings.SplitSeq(strings.NewReplacer("[", "", "]", "", "(", "", ")", "", " ", "").Replace(mask), ",") {
			from, to, isRange := strings.Cut(span, "-")
			if !isRange {
				to = from
			}
			first, firstOK := count(from)
			last, lastOK := count(to)
			if !firstOK || !lastOK || first > last || last >= maxCores {
				return 0, false
			}
			for core := first; core <= last; core++ {
				set.SetBit(set, core, 1)
			}
		}
	}
	cores := 0
	for _, word := range set.Bits() {
		cores += bits.OnesCount(uint(word))
	}
	return cores, true
}

func address(text string) (netip.Addr, bool) {
	parsed, err := netip.ParseAddr(text)
	return parsed.Unmap(), err == nil
}

func transport(text string) (fabric.Transport, bool) {
	named := fabric.Transport(strings.ToLower(text))
	return named, named == fabric.OverTCP || named == fabric.OverRDMA
}

func tos(text string) (fabric.ToS, bool) {
	value, err := strconv.ParseUint(text, 10, 8)
	return fabric.ToS(value), err == nil
}
