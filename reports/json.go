package reports

import (
	"encoding/json"
	"io"

	"github.com/rocevet/rocevet/rules"
)

const reportSchema = "rocevet.report/v1"

type jsonReport struct {
	Schema string `json:"schema"`
	*rules.Result
	Probe *jsonProbe `json:"probe,omitempty"`
}

func (r Report) writeJSON(w io.Writer) error {
	report := jsonReport{Schema: reportSchema, Result: r.Result, Probe: newJSONProbe(r.Model.Paths)}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}
