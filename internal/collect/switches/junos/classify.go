package junos

import (
	"slices"
	"strconv"

	cli "github.com/rocevet/rocevet/internal/collect/switches/cliconfig"
	"github.com/rocevet/rocevet/internal/fabric"
)

// The markings, as the configuration names them.
const (
	markingDSCP = "dscp"
	markingPCP  = "ieee-802.1"
)

var aliases = map[string]map[string]uint8{
	markingDSCP: {"nc1": 48, "nc2": 56},
	markingPCP:  {"be": 0, "be1": 1, "ef": 2, "ef1": 3, "af11": 4, "af12": 5, "nc1": 6, "cs6": 6, "nc2": 7, "cs7": 7},
}

// codePoint reads bits or an alias. A decimal number is neither.
func (d *device) codePoint(marking, text string) (uint8, bool) {
	if alias := d.service.value("code-point-aliases", marking, text); alias != nil {
		text = alias.word
	}
	width := 6
	if marking == markingPCP {
		width = 3
	}
	if code, err := strconv.ParseUint(text, 2, width); err == nil && len(text) == width {
		return uint8(code), true
	}
	if code, ok := aliases[marking][text]; ok || marking == markingPCP || text == "" || text[0] <= '9' {
		return code, ok
	}
	code, err := fabric.ParseDSCP(text)
	return uint8(code), err == nil
}

// boundTo returns the classifier or rewrite rule of a marking on an interface or its units.
func boundTo(bound layers, kind, marking string) *node {
	for _, stanza := range bound {
		units := stanza.at("unit").all()
		slices.SortStableFunc(units, func(a, b *node) int { return fabric.CompareNames(b.word, a.word) }) // "*" last
		if reference := append(layers(units), stanza).value(kind, marking); reference != nil {
			return reference
		}
	}
	return nil
}

// classifier is a table with the forwarding classes that it names in vain, and the doubts about it.
type classifier struct {
	table     *fabric.Classifier
	undefined []*node
	doubts    []cli.Doubt
}

func (d *device) defaultClassifier(marking string) *fabric.Classifier {
	count, queues := uint8(fabric.DSCPCount), map[uint8]uint8{48: controlQueue, 56: controlQueue}
	if marking == markingPCP {
		count, queues = fabric.PriorityCount, map[uint8]uint8{3: d.classes["fcoe"], 4: d.classes["no-loss"], 6: controlQueue, 7: controlQueue}
	}
	return cli.NewClassifier(count, d.Default("the default "+marking+" classifier"), func(code uint8) uint8 { return queues[code] })
}

func (d *device) readClassifier(marking string, stanza *node) classifier {
	c := classifier{table: cli.NewClassifier(fabric.DSCPCount, stanza.source().As(fabric.Computed), cli.ToClassZero)}
	chain := layers{stanza}
	for imported := stanza.value("import"); imported != nil; imported = chain[0].value("import") {
		base := d.service.at("classifiers", marking, imported.word)
		if base == nil || slices.Contains(chain, base) {
			c.table = d.defaultClassifier(marking)
			break
		}
		chain, c.doubts, d.used[base] = append(layers{base}, chain...), append(c.doubts, base.doubts(maxDepth)...), true
	}
	for _, link := range chain {
		points := layers(link.at("forwarding-class").all()).all("loss-priority").all("code-points")
		slices.SortStableFunc(points, func(a, b *node) int { return a.written - b.written })
		for _, point := range points {
			class := point.parent.parent.parent.parent
			code, isCode := d.codePoint(marking, point.word)
			switch inQueue, isClass := d.classes[class.word]; {
			case !isCode:
				c.doubts = append(c.doubts, d.NotUnderstood(cli.Classification, point.source(), []string{"code-points", point.word}))
			case !isClass:
				c.table.Forget(code)
				c.table.Unlisted, c.undefined = fabric.Gap{Detail: "its forwarding class is not defined in the input"}, append(c.undefined, class)
			default:
				at := point.parent.source()
				at.File, at.Line = point.file, point.line
				c.table.Set(code, fabric.ClassID(inQueue), at)
			}
		}
	}
	return c
}

// table returns the port's classifier for a marking, and the value that binds it.
func (d *device) table(p *cli.Port, bound layers, marking string) (*fabric.Classifier, *node) {
	reference := boundTo(bound, "classifiers", marking)
	if reference == nil || reference.word == "default" {
		return d.defaultClassifier(marking), reference
	}
	stanza, doubts := d.follow(p, reference, cli.Classification, "classifiers", marking)
	if p.Doubt(doubts...); stanza == nil {
		return nil, reference
	}
	c, ok := d.classifiers[stanza]
	if !ok {
		c = d.readClassifier(marking, stanza)
		d.classifiers[stanza] = c
	}
	p.Doubt(c.doubts...)
	for _, class := range c.undefined {
		d.Undefined("forwarding class "+class.word, 0, p.Name, class.source())
	}
	return c.table, reference
}

func (d *device) readClassification(p *cli.Port, link, bound layers) {
	qos := &p.QoS
	var byDSCP, byPCP *node
	qos.DSCP, byDSCP = d.table(p, bound, markingDSCP)
	qos.PCP, byPCP = d.table(p, bound, markingPCP)
	switch {
	case byDSCP != nil:
		qos.Trust = fabric.Known(fabric.TrustDSCP, byDSCP.source())
	case byPCP != nil:
		qos.Trust = fabric.Known(fabric.TrustPCP, byPCP.source())
	case link.all("unit").at("family", "ethernet-switching") != nil:
		qos.Trust = fabric.Known(fabric.TrustPCP, d.Default("a switched port trusts 802.1p"))
	default:
		qos.Trust = fabric.Known(fabric.TrustDSCP, d.Default("a routed port trusts DSCP"))
	}
	if fixed := append(bound.all("unit"), bound...).value("forwarding-class"); fixed != nil {
		all := cli.NewClassifier(fabric.DSCPCount, fixed.source(), func(uint8) uint8 { return d.classes[fixed.word] })
		qos.Trust, qos.DSCP, qos.PCP = fabric.Known(fabric.TrustNone, fixed.source()), all, all
	}
	policy := d.filterPolicy(link)
	if policy.Apply(qos); policy.Trust().Value() == fabric.TrustDSCP {
		qos.Trust = policy.Trust()
	}
}
