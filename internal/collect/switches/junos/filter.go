package junos

import (
	"slices"
	"strconv"
	"strings"

	cli "github.com/rocevet/rocevet/internal/collect/switches/cliconfig"
	"github.com/rocevet/rocevet/internal/fabric"
)

// filterPolicy returns the terms of the port's input filters, if any sets a forwarding class.
func (d *device) filterPolicy(link layers) cli.Policy {
	var terms layers
	for _, family := range link.all("unit").all("family") {
		defined := layers{d.root.at("firewall", "family", family.word), d.root.at("firewall")}
		for _, reference := range slices.Concat(family.at("filter", "input").all(), family.at("filter", "input-list").all()) {
			if family.word != "inet6" {
				terms = append(terms, defined.at("filter", reference.word).at("term").all()...)
			}
		}
	}
	if terms.value("then", "forwarding-class") == nil {
		return nil
	}
	var policy cli.Policy
	for _, term := range terms {
		rule := cli.Rule{Condition: d.condition(term.at("from"))}
		if class := term.value("then", "forwarding-class"); class != nil {
			rule.Class = fabric.Known(fabric.ClassID(d.classes[class.word]), class.source())
		}
		if rule.Class.Known() || term.at("then", "next") == nil {
			policy = append(policy, rule)
		}
	}
	return policy
}

// condition judges a term against UDP to port 4791 between unknown addresses.
func (d *device) condition(from *node) cli.Condition {
	var conditions []cli.Condition
	for _, test := range from.all() {
		switch test.word {
		case "dscp":
			conditions = append(conditions, cli.Condition{DSCP: cli.Exactly(d.codesOf(test))})
		case "user-vlan-1p-priority":
			conditions = append(conditions, cli.Condition{PCP: cli.Exactly(d.codesOf(test))})
		case "protocol", "ip-protocol":
			if test.at("udp") == nil && test.at("17") == nil {
				return cli.Condition{}
			}
		case "destination-port":
			if !slices.ContainsFunc(test.all(), holdsRoCEPort) {
				return cli.Condition{}
			}
			conditions = append(conditions, cli.Condition{DSCP: cli.Exactly(cli.AllCodes)})
		default:
			conditions = append(conditions, cli.Undecidable)
		}
	}
	if len(conditions) == 0 {
		return cli.Everything
	}
	return cli.AllOf(conditions)
}

// codesOf reads decimal values and aliases, which is how a filter gives them.
func (d *device) codesOf(test *node) (codes cli.Codes) {
	for _, value := range test.all() {
		if code, ok := d.codePoint(markingDSCP, strings.TrimPrefix(value.word, "b")); ok {
			codes |= 1 << code
		} else {
			codes |= cli.ParseCodes(value.word)
		}
	}
	return codes
}

func holdsRoCEPort(ports *node) bool {
	from, to, isRange := strings.Cut(ports.word, "-")
	low, _ := strconv.Atoi(from)
	high, _ := strconv.Atoi(to)
	return low == cli.RoCEPort || (isRange && low < cli.RoCEPort && high >= cli.RoCEPort)
}
