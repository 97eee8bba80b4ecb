package host

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// json returns the output without chatter, if it is JSON.
func (o *output) json() ([]byte, bool) {
	var text []byte
	for _, line := range o.lines() {
		if text == nil && line[0] != '[' && line[0] != '{' {
			break
		}
		text = append(text, line...)
	}
	return text, text != nil
}

func (o *output) rejectJSON(err error) {
	o.complaints++
	o.h.note(fabric.NoteNotUnderstood, o.at(o.Line), o.format.name+": damaged JSON: "+excerpt(err.Error()))
}

// decodeJSON keeps numbers as text, so that 64-bit counters stay exact.
func decodeJSON[T any](text []byte) (T, error) {
	var value T
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err
}

// scalar spells a JSON value as the tool's text output would.
func scalar(value any) string { return strings.TrimSpace(fmt.Sprint(value)) }
