//go:build lab && linux

package labtest

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
)

type dashboard struct {
	Templating struct {
		List []struct{ Type, Query string }
	}
	Panels []struct {
		Type, Title string
		Targets     []struct{ Expr, LegendFormat string }
	}
}

// runDashboard demands data from every query, with the labels that its legend names.
func runDashboard(t *testing.T, p prometheus, shown *node) {
	text, err := os.ReadFile(root + "deploy/grafana/rocevet.json")
	check(t, err)
	var d dashboard
	check(t, json.Unmarshal(text, &d))
	if len(d.Panels) == 0 {
		t.Fatal("the dashboard has no panels")
	}
	variables := strings.NewReplacer("$job", "roce", "$instance", shown.address, "$__rate_interval", "1m")
	for _, variable := range d.Templating.List {
		if variable.Type == "query" {
			call := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).FindStringSubmatch(variable.Query)
			expectLabels(t, p, variables.Replace(call[1]), "{{"+call[2]+"}}")
		}
	}
	for _, panel := range d.Panels {
		if len(panel.Targets) == 0 && panel.Type != "row" {
			t.Errorf("%s has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			expectLabels(t, p, variables.Replace(target.Expr), target.LegendFormat)
		}
	}
}

func expectLabels(t *testing.T, p prometheus, expression, legend string) {
	t.Helper()
	p.awaitData(t, expression)
	for _, name := range regexp.MustCompile(`\{\{(\w+)\}\}`).FindAllStringSubmatch(legend, -1) {
		series, err := p.query(expression)
		if check(t, err); len(series) > 0 && series[0][name[1]] == "" {
			t.Errorf("%s has no label %s", expression, name[1])
		}
	}
}
