package host

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// congestion holds DCQCN settings under mlx5's OFED names, or the driver's own.
// ECN enablement is under notifyKey or reactKey and the priority.
type congestion map[string]*stated[int64]

const (
	notifyKey = "roce_np/enable/"
	reactKey  = "roce_rp/enable/"
)

// debugfsNames gives OFED's name for those debugfs files where it is not just
// the file's without "rp_" or "np_".
var debugfsNames = map[string]string{
	"rp_min_dec_fac": "rpg_min_dec_fac", "rp_min_rate": "rpg_min_rate", "rp_max_rate": "rpg_max_rate", "rp_gd": "rpg_gd",
	"rp_time_reset": "rpg_time_reset", "rp_byte_reset": "rpg_byte_reset", "rp_threshold": "rpg_threshold",
	"rp_ai_rate": "rpg_ai_rate", "rp_hai_rate": "rpg_hai_rate",
	"rp_clamp_tgt_rate_ati": "clamp_tgt_rate_after_time_inc", "np_cnp_prio": "cnp_802p_prio",
}

func debugfsName(file string) string {
	if name, ok := debugfsNames[file]; ok {
		return name
	}
	return strings.TrimPrefix(strings.TrimPrefix(file, "rp_"), "np_")
}

func (c *congestion) setting(name string) *stated[int64] {
	if *c == nil {
		*c = congestion{}
	}
	if (*c)[name] == nil {
		(*c)[strings.Clone(name)] = &stated[int64]{}
	}
	return (*c)[name]
}

func integer(base int) func(string) (int64, bool) {
	return func(text string) (int64, bool) {
		base := base
		if digits, hexadecimal := strings.CutPrefix(text, "0x"); hexadecimal {
			text, base = digits, 16
		}
		n, err := strconv.ParseInt(text, base, 64)
		return n, err == nil
	}
}

// readSwitch reads a file that turns ECN on or off for every priority at once.
func (c *congestion) readSwitch(f *file, base int) {
	for p := range fabric.Priority(fabric.PriorityCount) {
		store(f, c.setting(notifyKey+p.String()), integer(base))
		store(f, c.setting(reactKey+p.String()), integer(base))
	}
}

// congestionModel joins the settings found in several places; the first to know one wins.
func (h *host) congestionModel(owner string, places ...congestion) fabric.Congestion {
	model := fabric.Congestion{Gap: *noCongestion}
	settings := 0
	for _, place := range places {
		settings += len(place)
	}
	facts := make(map[string]fabric.Fact[int64], settings)
	for _, place := range places {
		for _, name := range slices.Sorted(maps.Keys(place)) {
			fact := place[name].fact(h, subject{name, owner}, noCongestion)
			if facts[name] = facts[name].Or(fact); fact.Gap().Reason == fabric.Denied {
				model.Gap = fact.Gap()
			}
		}
	}
	if len(facts) > 0 {
		model.Notify, model.React = map[fabric.Priority]fabric.Fact[bool]{}, map[fabric.Priority]fabric.Fact[bool]{}
		model.Parameters = map[string]fabric.Fact[int64]{}
	}
	for name, fact := range facts {
		on := fabric.Map(fact, func(n int64) bool { return n != 0 })
		priority, err := fabric.ParsePriority(name[strings.LastIndexByte(name, '/')+1:])
		switch {
		case strings.HasPrefix(name, notifyKey) && err == nil:
			model.Notify[priority] = on
		case strings.HasPrefix(name, reactKey) && err == nil:
			model.React[priority] = on
		case name != debugfsFolder:
			model.Parameters[name] = fact
		}
	}
	if len(model.Parameters) > 0 && len(model.React) == 0 && model.Gap == *noCongestion {
		model.Gap = fabric.Gap{
			Detail: "the input has DCQCN parameters, but not whether ECN is on; the inbox mlx5 driver does not show that",
			Remedy: "check ROCE_CC_PRIO_MASK with `mlxconfig`, or watch the CNP counters under load",
		}
	}
	model.CNPDSCP = below[fabric.DSCP](facts["cnp_dscp"], fabric.DSCPCount, model.Gap)
	model.CNPPriority = below[fabric.Priority](facts["cnp_802p_prio"].Or(facts["cnp_prio"]), fabric.PriorityCount, model.Gap)
	return model
}

// debugfsFolder is the setting that holds the error from opening the folder itself.
const debugfsFolder = "cc_params"

func below[T ~uint8](fact fabric.Fact[int64], limit int64, absent fabric.Gap) fabric.Fact[T] {
	switch n, known := fact.Get(); {
	case known && (n < 0 || n >= limit):
		gap := notUnderstood(fact.Source().String(), strconv.FormatInt(n, 10))
		gap.Remedy = "check the file by hand"
		return fabric.Unknown[T](gap)
	case !known && fact.Gap() == fabric.Gap{}:
		return fabric.Unknown[T](absent)
	}
	return fabric.Map(fact, func(n int64) T { return T(n) })
}

func (c *congestion) absorb(other congestion) {
	for name, setting := range other {
		c.setting(name).absorb(setting)
	}
}
