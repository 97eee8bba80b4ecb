package watch

import (
	"context"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/rocevet/rocevet/internal/monitor/exporter"
	"github.com/rocevet/rocevet/internal/render/quote"
)

const (
	// The alternate screen, with no cursor and no wrapping of lines.
	enterScreen, leaveScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"
	home, clearLine          = "\x1b[H", "\x1b[2K"

	// lookEvery is how soon a new sample, a stale one or a new size shows.
	lookEvery = 100 * time.Millisecond
)

// Terminal is a full-screen view. In and Out must both be terminals.
type Terminal struct {
	In, Out *os.File
	Colour  bool
}

// Show draws what latest returns until the user quits or ctx ends, and then restores the terminal.
func (t Terminal) Show(ctx context.Context, latest func() (*exporter.Judgement, error)) error {
	before, err := term.MakeRaw(int(t.In.Fd()))
	if err != nil {
		return err
	}
	_, _ = t.Out.WriteString(enterScreen) // a failure shows at the first drawing
	defer func() {
		_, _ = t.Out.WriteString(leaveScreen)
		_ = term.Restore(int(t.In.Fd()), before)
	}()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	keys := make(chan string)
	go t.readKeys(ctx, keys)
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()

	s := screen{colour: t.Colour}
	var shown *exporter.Judgement
	var drawn screen
	var v view
	for {
		j, fault := latest()
		s.width, s.height = t.size()
		if j != shown || s != drawn {
			if j != shown {
				v = newView(j, fault)
			}
			if _, err := t.Out.WriteString(home + clearLine + strings.Join(s.render(v, status(j)), "\r\n"+clearLine)); err != nil {
				return err
			}
			shown, drawn = j, s
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		case key, open := <-keys:
			if !open || s.move(key) {
				return nil
			}
		}
	}
}

// size falls back on 80 by 24 for a terminal that does not know, such as a serial console.
func (t Terminal) size() (width, height int) {
	width, height, err := term.GetSize(int(t.Out.Fd()))
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}

func status(j *exporter.Judgement) string {
	if j.Result == nil {
		return ""
	}
	text := j.At.Format(time.TimeOnly)
	if len(j.Model.Devices) == 1 {
		text += "  " + j.Model.Devices[0].Name
	}
	return quote.Terminal(text + "  profile " + j.Profile.Name)
}

// keystroke matches an escape sequence, or any one character.
var keystroke = regexp.MustCompile(`\x1b\[[0-9;]*[A-Z~]|(?s:.)`)

func (t Terminal) readKeys(ctx context.Context, keys chan<- string) {
	defer close(keys)
	var buffer [256]byte
	for {
		n, err := t.In.Read(buffer[:])
		if err != nil {
			return
		}
		for _, key := range keystroke.FindAllString(string(buffer[:n]), -1) {
			select {
			case keys <- key:
			case <-ctx.Done():
				return
			}
		}
	}
}
