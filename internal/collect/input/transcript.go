package input

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Split cuts a file's text into blocks: one for each command of a transcript,
// or one for the whole of any other file.
func Split(file, text string) []Block {
	prompts := findPrompts(text)
	if len(prompts) == 0 {
		return []Block{{File: file, Line: 1, Text: text, Args: commandFromName(file), Group: folderOf(file)}}
	}
	t := transcript{file: file, names: map[string]string{}}
	if preamble := text[:prompts[0].start]; strings.TrimSpace(preamble) != "" {
		t.add(Block{Line: 1, Text: preamble}, prompts[0].host)
	}
	for i, p := range prompts {
		end := len(text)
		if i+1 < len(prompts) {
			end = prompts[i+1].start
		}
		t.run(p, Block{Line: p.line + 1, Text: text[p.end:end]})
	}
	return t.blocks
}

type placedPrompt struct {
	prompt
	line, start, end int
}

func findPrompts(text string) []placedPrompt {
	var prompts []placedPrompt
	offset, number := 0, 0
	for line := range strings.Lines(text) {
		number++
		if p, ok := parsePrompt(line); ok {
			prompts = append(prompts, placedPrompt{p, number, offset, offset + len(line)})
		}
		offset += len(line)
	}
	// One lone "# command" further down a file is a comment.
	if len(prompts) == 1 && prompts[0].doubtful && strings.TrimSpace(text[:prompts[0].start]) != "" {
		return nil
	}
	return prompts
}

// transcript follows the clock and the device's name from command to command.
type transcript struct {
	file   string
	blocks []Block
	hosts  []string          // the prompt's host for each block
	names  map[string]string // what `hostname` printed, by the prompt's host
	clock  time.Time
}

// run handles one command line. `date` and `hostname` each take one line of
// the output, and the first other command takes the rest.
func (t *transcript) run(p placedPrompt, output Block) {
	var pending []invocation
	for _, command := range parseCommandLine(p.command) {
		switch {
		case command.args[0] == "sleep" && len(command.args) > 1:
			t.sleep(command.args[1])
		case len(pending) > 0:
			if command.args[0] != "date" && command.args[0] != "true" {
				pending = append(pending, command)
			}
		case command.args[0] == "date":
			t.clock = ParseTime(takeLine(&output))
		case namesHost(command.args):
			t.name(p.host, takeLine(&output))
		case command.args[0] != "cd":
			pending = append(pending, command)
		}
	}
	if len(pending) == 0 {
		return
	}
	// The outputs of several commands on one line cannot be told apart.
	output.Args, output.Filtered = pending[0].args, pending[0].filtered || len(pending) > 1
	if len(pending) > 1 {
		output.Args = nil
	}
	output.At = t.clock
	t.add(output, p.host)
}

func namesHost(args []string) bool {
	command := strings.Join(args, " ")
	return slices.Contains([]string{"hostname", "hostname -f", "hostname -s", "hostname --fqdn", "uname -n", "cat /etc/hostname"}, command)
}

func (t *transcript) sleep(amount string) {
	if seconds, err := strconv.ParseFloat(strings.TrimSuffix(amount, "s"), 64); err == nil && !t.clock.IsZero() {
		t.clock = t.clock.Add(time.Duration(seconds * float64(time.Second)))
	}
}

func (t *transcript) add(block Block, host string) {
	block.File, block.Group, block.Device = t.file, t.file, host
	if name, ok := t.names[host]; ok {
		block.Device = name
	}
	t.blocks, t.hosts = append(t.blocks, block), append(t.hosts, host)
}

// name applies the first `hostname` to the commands before it too. A later
// one that differs starts another device.
func (t *transcript) name(host, name string) {
	if !IsHostname(name) {
		return
	}
	previous, named := t.names[host]
	if named && (strings.HasPrefix(name, previous+".") || strings.HasPrefix(previous, name+".")) {
		return
	}
	t.names[host] = name
	for i := range t.blocks {
		if !named && t.hosts[i] == host {
			t.blocks[i].Device = name
		}
	}
}

// IsHostname tells a name from an error message in its place.
func IsHostname(text string) bool {
	return text != "" && len(text) <= 253 && !strings.ContainsAny(text, " \t\n")
}

// takeLine removes the first line that is not blank from the block.
func takeLine(block *Block) string {
	for block.Text != "" {
		var line string
		line, block.Text, _ = strings.Cut(block.Text, "\n")
		block.Line++
		if line = strings.TrimSpace(line); line != "" {
			return line
		}
	}
	return ""
}

var (
	epochSeconds = regexp.MustCompile(`^(\d{9,11})(?:\.(\d{1,9}))?(?:\.%?N)?$`)
	dateLayouts  = []string{
		"Mon Jan 2 15:04:05 MST 2006", "Mon Jan 2 03:04:05 PM MST 2006", "Mon 2 Jan 2006 15:04:05 MST",
		"Mon 2 Jan 2006 03:04:05 PM MST", "Mon 2 Jan 15:04:05 MST 2006", "Mon Jan 2 15:04:05 -07 2006",
		"Mon Jan 2 15:04:05 2006", time.RFC1123Z, time.RFC3339Nano, "2006-01-02T15:04:05-0700",
		"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 MST", time.DateTime,
	}
)

// ParseTime reads what `date` prints. It returns zero for anything else.
func ParseTime(text string) time.Time {
	if match := epochSeconds.FindStringSubmatch(text); match != nil {
		seconds, _ := strconv.ParseInt(match[1], 10, 64)
		nanos, _ := strconv.ParseInt((match[2] + "000000000")[:9], 10, 64)
		return time.Unix(seconds, nanos).UTC()
	}
	text = strings.Join(strings.Fields(text), " ")
	for _, layout := range dateLayouts {
		if at, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return at
		}
	}
	return time.Time{}
}

// folderOf returns the root of the sosreport that a file is in, or its folder.
func folderOf(file string) string {
	root, _ := SystemPath(file)
	return root
}

// SystemPath splits the path of a file in a sosreport, or in a copied file
// tree, into the tree's root and the path that the file had on its host. For
// any other file it returns the folder and "".
func SystemPath(file string) (root, original string) {
	slashed := "/" + file
	for _, marker := range systemFolders {
		if at := strings.LastIndex(slashed, marker); at >= 0 {
			return path.Clean(slashed[min(1, at):at]), slashed[at:]
		}
	}
	return path.Dir(file), ""
}

var systemFolders = []string{
	"/sos_commands/", "/sys/class/", "/sys/devices/", "/sys/kernel/", "/sys/module/", "/sys/bus/",
	"/proc/net/", "/proc/sys/", "/proc/modules", "/proc/drbd", "/etc/hostname",
}
