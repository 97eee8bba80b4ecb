package runbook

// Findings holds every finding for the page's script, which draws only the
// rows in view. Each text is stored once, which keeps 10,000 hosts small.
type Findings struct {
	Texts []string `json:"texts"`
	// Rows index Texts, in the order of Finding's fields.
	Rows  [][findingFields]int `json:"rows"`
	index map[string]int
}

// Finding is a row of the filtered table. Evidence and Fix may have several lines.
type Finding struct {
	Card, Status                           string
	Tone                                   Tone
	Rule, Device, Peer                     string
	Subject, Message, Found, Evidence, Fix string
}

const findingFields = 11

// Add appends a row.
func (f *Findings) Add(finding Finding) {
	if f.index == nil {
		f.index = map[string]int{}
	}
	var row [findingFields]int
	for i, text := range [findingFields]string{
		finding.Card, finding.Status, string(finding.Tone), finding.Rule, finding.Device, finding.Peer,
		finding.Subject, finding.Message, finding.Found, finding.Evidence, finding.Fix,
	} {
		at, seen := f.index[text]
		if !seen {
			at, f.index[text] = len(f.Texts), len(f.Texts)
			f.Texts = append(f.Texts, inertLines(text))
		}
		row[i] = at
	}
	f.Rows = append(f.Rows, row)
}
