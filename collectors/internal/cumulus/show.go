package cumulus

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/collectors/internal/switchfile"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/input"
)

// listing is the output of one `nv show` command.
type listing struct {
	block input.Block
	port  string // the one that the command or the file's name gives

	found, needsPort bool
	report           *switchfile.Report
	shown            *shownPolicy
	hostname         string
	version          fabric.Fact[string]
}

// rowTables lists the tables that have a row for each port or class, by the
// columns that tell each from any other.
var rowTables = []struct {
	columns []string
	// ofPort is true for a table that is about one port and does not name it.
	ofPort  bool
	readRow func(*listing, switchfile.Table, switchfile.Row)
}{
	{[]string{"dscp", "switch-prio"}, false, (*listing).readMapRow},
	{[]string{"switch-prio", "traffic-class", "scheduler-weight"}, false, (*listing).readQueueRow},
	{[]string{"name", "size", "switch-priorities"}, false, (*listing).readPoolRow},
	{[]string{"interface", "type", "remote host", "remote port"}, false, (*listing).readInterfaceRow},
	{[]string{"localport", "mode", "remotehost", "remoteport"}, false, (*listing).readInterfaceRow},
	{[]string{"traffic-class", "status", "deadlock-count"}, true, (*listing).readStormRow},
	{[]string{"switch-priority", "rx-pause-frames"}, true, (*listing).readPauseRow},
	{[]string{"traffic-class", "tx-frames"}, true, (*listing).readEgressRow},
	{[]string{"priority-group", "rx-buffer-discards"}, true, (*listing).readIngressRow},
}

var (
	showMarks  = []string{"operational", "switch-prio", "traffic-class", "priority-group", "Remote Host", "RemoteHost"}
	portInName = regexp.MustCompile(`swp\d+(?:s\d+)?`)

	errNoPort = errors.New("`nv show` output for one port that does not name it: keep the command's line, or put the port in the file's name")
)

// readShow returns nil for a block that has none of the tables.
func readShow(block input.Block) (*listing, error) {
	if !strings.Contains(block.Text, "---") || !slices.ContainsFunc(showMarks, func(mark string) bool { return strings.Contains(block.Text, mark) }) {
		return nil, nil
	}
	l := &listing{block: block, port: portOf(block), report: &switchfile.Report{At: block.At}}
	for _, table := range switchfile.Tables(block) {
		if table.Has("operational") || table.Has("applied") {
			l.readProperties(propertiesOf(table))
		}
		for _, kind := range rowTables {
			if !table.Has(kind.columns...) {
				continue
			}
			l.found, l.needsPort = true, l.needsPort || kind.ofPort
			for _, row := range table.Rows[:rowsBeforeCaption(table)] {
				kind.readRow(l, table, row)
			}
		}
	}
	l.block.Text = ""
	switch {
	case !l.found:
		return nil, nil
	case l.needsPort && l.port == "":
		return nil, errNoPort
	}
	return l, nil
}

func portOf(block input.Block) string {
	if len(block.Args) > 0 && block.Args[0] == "nv" {
		if at := slices.IndexFunc(block.Args, isPort); at >= 0 {
			return block.Args[at]
		}
		return ""
	}
	return strings.Clone(portInName.FindString(cmp.Or(block.Command(), input.Stem(block.File))))
}

// rowsBeforeCaption leaves out the next table's caption, which is underlined with "=".
func rowsBeforeCaption(table switchfile.Table) int {
	underline := slices.IndexFunc(table.Rows, func(row switchfile.Row) bool {
		return strings.HasPrefix(strings.Join(row.Cells, ""), "===")
	})
	if underline < 0 {
		return len(table.Rows)
	}
	return max(0, underline-1)
}

// properties holds an indented table of names and values, by their paths.
type properties map[string]shownValue

type shownValue struct {
	text string
	line int
}

// maxPropertyDepth bounds the length of a path.
const maxPropertyDepth = 8

func propertiesOf(table switchfile.Table) properties {
	values := properties{}
	var names []string
	var indents []int
	for _, row := range table.Rows[:rowsBeforeCaption(table)] {
		for len(indents) > 0 && (indents[len(indents)-1] >= row.Indent || len(indents) == maxPropertyDepth) {
			names, indents = names[:len(names)-1], indents[:len(indents)-1]
		}
		names, indents = append(names, row.Cells[0]), append(indents, row.Indent)
		if text := cmp.Or(table.Cell(row, "operational"), table.Cell(row, "applied")); text != "" {
			values[strings.Join(names, " ")] = shownValue{text, row.Line}
		}
	}
	return values
}

func (p properties) has(path string) bool { return p[path].text != "" }

func (l *listing) readProperties(values properties) {
	ofWatchdog := slices.Contains(l.block.Args, "pfc-watchdog") || strings.Contains(l.block.Text, "deadlock-count")
	switch {
	case values.has("trust trust-mode") || values.has("pfc pfc-priority") || values.has(featureECN+" enabled-tc"):
		l.readRoCE(values)
	case l.readRoCECounters(values):
		l.needsPort = true
	case ofWatchdog && values.has("state"):
		l.needsPort = true
		l.report.Port(l.port).Watchdog = fabric.Map(property(l, values, "state", asSwitch), func(on bool) fabric.Watchdog {
			return fabric.Watchdog{Enabled: on}
		})
	case strings.HasPrefix(values["build"].text, "Cumulus Linux") || values["product-name"].text == "Cumulus Linux":
		release := cmp.Or(values["version product-release"], values["product-release"], values["build"])
		l.version = fabric.Known(strings.Clone(strings.TrimPrefix(release.text, "Cumulus Linux ")), l.source(release.line, "nv show system"))
		l.hostname = property(l, values, "hostname", asName).Value()
	default:
		return
	}
	l.found = true
}

func (l *listing) source(line int, what string) fabric.Source { return l.block.Source(line, what) }

func (l *listing) policy() *shownPolicy {
	if l.shown == nil {
		l.shown = &shownPolicy{port: l.port}
	}
	return l.shown
}

func property[T any](l *listing, values properties, path string, parse parser[T]) fabric.Fact[T] {
	return parseShown(l, values[path], path, parse)
}

func cell[T any](l *listing, table switchfile.Table, row switchfile.Row, column string, parse parser[T]) fabric.Fact[T] {
	return parseShown(l, shownValue{table.Cell(row, column), row.Line}, column, parse)
}

// parseShown lists a value that it cannot read.
func parseShown[T any](l *listing, shown shownValue, what string, parse parser[T]) fabric.Fact[T] {
	if shown.text == "" {
		return fabric.Fact[T]{}
	}
	at := l.source(shown.line, what)
	if parsed, ok := parse(strings.Clone(shown.text)); ok {
		return fabric.Known(parsed, at)
	}
	l.report.NotUnderstood(at, "the value of `"+what+"`")
	return fabric.Unknown[T](fabric.Gap{Reason: fabric.NotUnderstood, Detail: fmt.Sprintf("%s:%d is not understood", at.File, at.Line)})
}
