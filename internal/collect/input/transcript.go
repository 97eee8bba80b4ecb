package input

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Split cuts a file's text into blocks: one for each command of a transcript and
// each machine that ran it, or one for the whole of any other file.
func Split(file, text string) []Block { return new(splitter).split(file, text) }

// splitter holds the memory that splitting a file needs, for the next file to use.
type splitter struct {
	prompts []placedPrompt
	blocks  []Block
}

// split is Split, with blocks that hold until its next call.
func (s *splitter) split(file, text string) []Block {
	text, stamps := cutTimestamps(text)
	whole := Block{File: file, Line: 1, Text: text}
	t := transcript{file: file, names: map[string]string{}, blocksOf: map[string][]int{}, stamps: stamps}
	if _, original := SystemPath(file); original == "" && !strings.HasPrefix(text, transcriptStart) && t.readShares(whole, remoteCommand{}, 0) {
		return t.finish()
	}
	if s.prompts = findPromptsIn(s.prompts[:0], text); len(s.prompts) == 0 {
		whole.Args, whole.Group = commandFromName(file), folderOf(file)
		if _, twice := addressesIn(whole); twice != "" {
			whole.Err = errSeveralMachines(twice)
		}
		return []Block{whole}
	}
	t.blocks = slices.Grow(s.blocks[:0], len(s.prompts)+1)
	t.read(whole, s.prompts, session{})
	s.blocks = t.finish()
	return s.blocks
}

// transcript follows the clock and the device from command to command.
type transcript struct {
	file   string
	stamps timestamps
	blocks []Block
	// names and blocksOf go by the host as a prompt, a login or a label gives it.
	names    map[string]string // what `hostname` printed
	blocksOf map[string][]int  // the blocks that still wait for that
	// clock is the terminal's. A host whose `date` came through a launcher has its own in clocks.
	clock  reading
	clocks map[string]reading
	dated  bool // some `date` was read
	// switchClocks holds what each switch's `show clock` printed last.
	switchClocks map[string]time.Time
}

// session is a terminal, or one machine's share of what a launcher printed.
type session struct {
	host   string    // empty for the terminal
	at     time.Time // when the launcher says that the share was printed
	depth  int       // of launchers within launchers
	logins loginStack
}

// read runs the commands of a text.
func (t *transcript) read(text Block, prompts []placedPrompt, s session) {
	part := func(line, start, end int) Block {
		if text.folded {
			line = 0
		}
		return Block{Line: text.Line + line, Text: text.Text[start:end], folded: text.folded}
	}
	if preamble := part(0, 0, prompts[0].start); !isBlank(preamble.Text) {
		t.add(preamble, s.hostOf(prompts[0].prompt))
	}
	for i := 0; i < len(prompts); i++ {
		p := prompts[i]
		if i+1 < len(prompts) && prompts[i+1].host == "" && launchesScript(p.command, text.Text[p.end:prompts[i+1].start]) {
			for i+1 < len(prompts) && prompts[i+1].host == "" && !launches(prompts[i+1].command) {
				i++ // the script's own prompts
			}
		}
		for i+1 < len(prompts) && prompts[i+1].command == "" && prompts[i+1].host == p.host && switchCommand.MatchString(p.command) {
			i++ // a switch redraws its prompt within a listing, as after a log message
		}
		end := len(text.Text)
		if i+1 < len(prompts) {
			end = prompts[i+1].start
		}
		t.run(p.prompt, part(p.line, p.end, end), &s)
	}
}

// hostOf returns the machine that a command ran on. A name that many machines have gives way to how it was reached.
func (s *session) hostOf(p prompt) string {
	if !isStockName(p.host) {
		s.logins.returnTo(p.host)
		return p.host
	}
	return cmp.Or(s.logins.host(), s.host, p.host)
}

func isStockName(name string) bool {
	return slices.Contains([]string{"", "localhost", "sonic", "cumulus", "switch", "ubuntu", "debian"}, fabric.ShortName(name))
}

// run handles one command line. `date` and `hostname` each take one line of
// the output, and the first other command takes the rest.
func (t *transcript) run(p prompt, output Block, s *session) {
	host := s.hostOf(p)
	s.logins.follow(p, output.Text)
	pending := make([]invocation, 0, 1)
	for _, command := range parseCommandLine(p.command) {
		switch {
		case command.args[0] == "sleep" && len(command.args) > 1:
			t.sleep(command.args[1], s)
		case len(pending) > 0:
			if command.args[0] != "date" && command.args[0] != "true" {
				pending = append(pending, command)
			}
		case command.args[0] == "date":
			t.setClock(takeLine(&output), s)
		case namesHost(command.args):
			t.name(host, takeLine(&output))
		case command.args[0] != "cd":
			pending = append(pending, command)
		}
	}
	if len(pending) == 0 {
		return
	}
	output.Variables = pending[0].variables
	// A trace does not show that an output went to a file.
	output.Filtered = output.Filtered || (p.theme == traceTheme && isBlank(output.Text))
	if r, ok := lastRemote(pending); ok && s.depth < maxLaunchDepth {
		t.runRemote(r, output, p, s)
		return
	}
	if programs[pending[0].args[0]].Name == "" && !strings.Contains(p.command, "/sys/") &&
		!switchCommand.MatchString(p.command) && t.readShares(output, remoteCommand{}, s.depth) {
		return
	}
	// The outputs of several commands on one line cannot be told apart.
	output.Args, output.Filtered = pending[0].args, output.Filtered || pending[0].filtered || len(pending) > 1
	if len(pending) > 1 {
		output.Args = nil
	}
	t.addTimed(output, host, s)
}

var hostnameCommands = [][]string{
	{"hostname"}, {"hostname", "-f"}, {"hostname", "-s"}, {"hostname", "--fqdn"}, {"uname", "-n"}, {"cat", "/etc/hostname"},
}

func namesHost(args []string) bool {
	return slices.ContainsFunc(hostnameCommands, func(command []string) bool { return slices.Equal(command, args) })
}

func (t *transcript) add(block Block, host string) {
	block.File, block.Group, block.Device = t.file, t.file, host
	if name, ok := t.names[host]; ok {
		block.Device = name
	} else {
		t.blocksOf[host] = append(t.blocksOf[host], len(t.blocks))
		if strings.Contains(host, " ") {
			block.Device, block.Unnamed = Stem(t.file)+" ("+host+")", true
		}
	}
	t.blocks = append(t.blocks, block)
}

// name applies the first `hostname` to the commands before it too. A later
// one that differs starts another device.
func (t *transcript) name(host, name string) {
	if !IsHostname(name) || (isStockName(name) && !isStockName(host)) {
		return
	}
	if previous, named := t.names[host]; named && (strings.HasPrefix(name, previous+".") || strings.HasPrefix(previous, name+".")) {
		return
	}
	t.names[host] = name
	for _, i := range t.blocksOf[host] {
		t.blocks[i].Device, t.blocks[i].Unnamed = name, false
	}
	delete(t.blocksOf, host)
}

// finish dates the blocks by the log's timestamps, unless `date` was run: the two may be in different zones.
func (t *transcript) finish() []Block {
	for i := range t.blocks {
		if b := &t.blocks[i]; !t.dated && b.At.IsZero() {
			b.At = t.stamps.at(b.Line)
		}
	}
	separateMachines(t.blocks)
	return t.blocks
}

// IsHostname tells a name from an error message in its place.
func IsHostname(text string) bool {
	return text != "" && len(text) <= 253 && !strings.ContainsAny(text, " \t\n")
}

// takeLine removes the first line that is not blank from the block.
func takeLine(block *Block) string {
	for block.Text != "" {
		var line string
		if line, block.Text, _ = strings.Cut(block.Text, "\n"); !block.folded {
			block.Line++
		}
		if line = strings.TrimSpace(line); line != "" {
			return line
		}
	}
	return ""
}
