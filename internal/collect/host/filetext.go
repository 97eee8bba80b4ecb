package host

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

var (
	// fileContents is kernel files as cat, grep, head, ls or readlink print them.
	fileContents = &format{
		name: "sysfs", parse: parseFileContents, answersNo: true,
		command: command{
			programs: bareCommand("cat", "grep", "egrep", "head", "tail", "ls", "readlink", "more").programs,
			takes:    func(args []string) bool { return slices.ContainsFunc(args, isKernelPath) },
		},
		content: content{line: func(line, _ string) bool { _, _, ok := splitFileLine(line); return ok }},
	}
	// treeFile is one file of a sosreport or a copied tree. Its subject is its path on the host.
	treeFile = &format{name: "sysfs", parse: func(o *output) {
		f := o.file(o.subject, o.Text, 0)
		f.siblings = o.subject == procModules || strings.Contains(o.subject, "/gids/") && IsEmptyGID(strings.TrimSpace(o.Text))
		f.read()
	}}
)

func (o *output) file(filePath, text string, line int) *file {
	return &file{h: o.h, path: filePath, text: text, at: o.At, source: o.Source(line, "")}
}

// fileCommand is what a command line says about the files that it prints.
type fileCommand struct {
	program string
	paths   []string
	// everyLine is true when nothing was filtered out.
	everyLine bool
}

func (o *output) fileCommand() fileCommand {
	if len(o.Args) == 0 {
		return fileCommand{}
	}
	c := fileCommand{program: o.Args[0], everyLine: !o.Filtered}
	for _, arg := range operands(o.Args) {
		if isKernelPath(arg) {
			c.paths = append(c.paths, path.Clean(arg))
		} else if strings.HasSuffix(c.program, "grep") && !slices.Contains([]string{".", "^", ".*"}, arg) && !IsEmptyGID(arg) {
			c.everyLine = false
		}
	}
	return c
}

// coversFolderOf reports whether the command printed every file beside filePath.
func (c fileCommand) coversFolderOf(filePath string) bool {
	return c.everyLine && slices.ContainsFunc(c.paths, func(pattern string) bool {
		if !strings.HasSuffix(pattern, "/*") {
			return strings.HasPrefix(filePath, pattern) && len(filePath) > len(pattern) && filePath[len(pattern)] == '/'
		}
		matched, _ := path.Match(pattern, filePath)
		return matched
	})
}

func parseFileContents(o *output) {
	command := o.fileCommand()
	if command.program == "ls" {
		parseFolderListing(o, command)
		return
	}
	var unlabelled []*file
	var headed *file
	var listed file // one for all lines, since its readers keep it only while they run
	folder, siblings := "", false
	for number, line := range o.lines() {
		if name, ok := strings.CutPrefix(line, "==> "); ok {
			headed = o.file(strings.TrimSuffix(name, " <=="), "", number)
			continue
		}
		if f := o.fileError(line, number); f != nil {
			f.read()
			command.paths = slices.DeleteFunc(command.paths, func(p string) bool { return p == f.path })
		} else if filePath, text, ok := splitFileLine(line); ok {
			if name, inFolder := strings.CutPrefix(filePath, folder); !inFolder || strings.Contains(name, "/") {
				folder, siblings = filePath[:strings.LastIndexByte(filePath, '/')+1], command.coversFolderOf(filePath)
			}
			listed = file{h: o.h, path: filePath, text: text, at: o.At, source: o.Source(number, ""), siblings: siblings}
			if listed.decodeListed() {
				listed.read()
			}
		} else if headed != nil {
			headed.text = line
			headed.read()
		} else {
			unlabelled = append(unlabelled, o.file("", line, number))
		}
	}
	o.readUnlabelled(command, unlabelled)
}

// readUnlabelled gives lines without a path to the files that the command named.
func (o *output) readUnlabelled(command fileCommand, lines []*file) {
	literal := !slices.ContainsFunc(command.paths, func(p string) bool { return strings.ContainsAny(p, "*?[{$") })
	switch {
	case len(lines) == 0:
	case literal && len(command.paths) == 1:
		var text strings.Builder
		for _, line := range lines {
			text.WriteString(line.text + "\n")
		}
		f := o.file(command.paths[0], text.String(), lines[0].source.Line)
		f.siblings = command.everyLine && f.path == procModules
		f.read()
	case literal && len(command.paths) == len(lines) && !o.Filtered:
		for i, f := range lines {
			f.path = command.paths[i]
			f.read()
		}
	case len(command.paths) > 0:
		o.reject(lines[0].source.Line, lines[0].text+", which has no file name; print files with `grep -H .`")
	default:
		for _, line := range lines {
			o.reject(line.source.Line, line.text)
		}
	}
}

// fileError reads "grep: /sys/x: Invalid argument" and "ls: cannot access '/sys/x': ...".
func (o *output) fileError(line string, number int) *file {
	if line[0] == '/' {
		return nil
	}
	program, rest, _ := strings.Cut(line, ": ")
	if !slices.Contains([]string{"cat", "grep", "ls", "head", "tail", "readlink"}, program) {
		return nil
	}
	start, end := strings.IndexByte(rest, '/'), strings.LastIndex(rest, ": ")
	f := o.file("", rest, number)
	if start >= 0 && end > start && !strings.HasSuffix(rest, "Is a directory") {
		f.path, f.text = path.Clean(strings.TrimRight(strings.TrimSuffix(rest[start:end], " for reading"), `'"’`)), rest[end+2:]
	}
	f.failed = true
	return f
}

// splitFileLine reads "PATH:text", "label: PATH = text" and "PATH mode text".
func splitFileLine(line string) (filePath, text string, ok bool) {
	if !isKernelPath(line) {
		_, labelled, found := strings.Cut(line, ": /sys/")
		if !found || !strings.Contains(labelled, " = ") {
			return "", "", false
		}
		line = line[len(line)-len(labelled)-len("/sys/"):]
	}
	// No name ends before the first colon or blank.
	plain, _, _ := strings.Cut(line, ":")
	plain, _, _ = strings.Cut(plain, " ")
	plain, _, _ = strings.Cut(plain, "\t")
	if strings.IndexByte(line[len(plain):], '/') < 0 && strings.HasPrefix(line[len(plain):], ":") {
		return plain, trimStart(line[len(plain)+1:], '='), true
	}
	for start := strings.LastIndexByte(plain, '/') + 1; start < len(line); {
		part, _, more := strings.Cut(line[start:], "/")
		// The folders of PCI functions, PCI buses and iSCSI connections have colons in their names.
		isFolder := more && (isPCIAddress(part) || hasAnyPrefix(part, []string{"pci", "connection"}) && !strings.ContainsAny(part, " \t"))
		if end := endOfName(part); end >= 0 && !isFolder {
			return line[:start+end], trimStart(line[start+end+1:], '='), true
		}
		start += len(part) + 1
	}
	return "", "", false
}

// endOfName finds the end of a file's name, which may hold spaces between words.
func endOfName(part string) int {
	for i := range len(part) {
		switch part[i] {
		case ':', '\t':
			return i
		case ' ':
			if rest := part[i+1:]; rest == "" || strings.ContainsAny(rest[:1], " =0123456789") || isFileMode(firstWord(rest)) {
				return i
			}
		}
	}
	return -1
}

func isFileMode(word string) bool {
	return len(word) >= 10 && len(word) <= 11 && !isDigits(word) && strings.Trim(word, "-rwxdlLcst.+") == ""
}

// decodeListed unpacks a line of a tree listing: a mode, then the quoted text,
// DIR, "-> target" or an error. It reports false for a folder.
func (f *file) decodeListed() bool {
	mode := firstWord(f.text)
	if !isFileMode(mode) {
		return true
	}
	f.text, f.siblings = strings.TrimSpace(f.text[len(mode):]), true
	if text, err := strconv.Unquote(f.text); err == nil {
		f.text = text
		return true
	}
	f.failed = strings.HasPrefix(f.text, "ERROR")
	f.text = strings.TrimPrefix(f.text, "-> ")
	return f.text != "DIR"
}

// parseFolderListing reads `ls` and `ls -l` of one or more folders.
func parseFolderListing(o *output, command fileCommand) {
	var folder *file
	flush := func() {
		if folder != nil && !strings.ContainsAny(folder.path, "*?[{$") {
			folder.siblings = !o.Filtered
			folder.read()
		}
		folder = nil
	}
	if len(command.paths) == 1 {
		folder = o.file(command.paths[0], "", o.Line)
	}
	var links []*file
	var entries strings.Builder
	for number, line := range o.lines() {
		words := strings.Fields(line)
		if f := o.fileError(line, number); f != nil {
			if f.siblings = true; len(command.paths) == 1 {
				folder = nil
			}
			f.read()
			continue
		}
		switch {
		case isKernelPath(line) && strings.HasSuffix(line, ":"):
			flush()
			entries.Reset()
			folder, words = o.file(path.Clean(strings.TrimSuffix(line, ":")), "", number), nil
		case words[0] == "total" && len(words) == 2:
			words = nil
		case isFileMode(words[0]) && len(words) > 3 && words[len(words)-2] == "->":
			name := words[len(words)-3]
			if folder != nil && name[0] != '/' {
				name = folder.path + "/" + name
			}
			links = append(links, o.file(name, words[len(words)-1], number))
			words = words[len(words)-3 : len(words)-2]
		case isFileMode(words[0]):
			words = words[len(words)-1:]
		}
		for _, word := range words {
			if word[0] == '/' {
				folder = nil // the command named files, not a folder
			} else if word = strings.TrimRight(word, "@/*"); folder != nil && word != "." && word != ".." {
				entries.WriteString(word + "\n")
				folder.text = entries.String()
			}
		}
	}
	flush()
	for _, link := range links {
		link.read()
	}
}
