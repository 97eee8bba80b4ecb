// Package longhorn reads Longhorn's Kubernetes objects, with the Nodes and
// Leases beside them: from saved kubectl output, or from an API server. It
// keeps only the fields that rules judge, and never asks for a Secret.
package longhorn

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
	"github.com/rocevet/rocevet/internal/fabric"
)

// NewReader returns the reader of Kubernetes objects.
func NewReader() input.Reader {
	return input.NewReader(inventory{}, func(files []*inventory, model *fabric.Fabric) {
		var all inventory
		for _, file := range files {
			all.absorb(file)
		}
		all.addTo(model)
	})
}

// inventory is the objects of one file, or of all.
type inventory struct {
	input.BlocksOnly
	// objects holds each kind by name.
	objects map[kind]map[string]*object
	unread  []fabric.Unread
	notes   []fabric.Note
}

// absorb keeps, of two copies of an object, the one that was saved later.
func (r *inventory) absorb(other *inventory) {
	for k, objects := range other.objects {
		own := r.list(k)
		for key, o := range objects {
			if held := own[key]; held == nil || !o.seen.Known() || !held.seen.Value().After(o.seen.Value()) {
				own[key] = o
			}
		}
	}
	r.unread, r.notes = append(r.unread, other.unread...), append(r.notes, other.notes...)
}

// list notes that a kind was supplied, even if there is no object of it.
func (r *inventory) list(k kind) map[string]*object {
	if r.objects == nil {
		r.objects = map[kind]map[string]*object{}
	}
	if r.objects[k] == nil {
		r.objects[k] = map[string]*object{}
	}
	return r.objects[k]
}

// sorted returns a kind's objects in the order of their names.
func (r *inventory) sorted(k kind) []*object {
	return slices.SortedFunc(maps.Values(r.objects[k]), func(a, b *object) int { return fabric.CompareNames(a.Metadata.Name, b.Metadata.Name) })
}

// add keeps an object, and returns it. A malformed one affects nothing else.
func (r *inventory) add(k kind, data []byte, source fabric.Source) *object {
	o, err := decodeObject(data)
	source.What = fmt.Sprintf("%s/%.253s", k, o.Metadata.Name)
	o.source = source
	key := o.Metadata.Name
	if k == leases {
		key = o.Metadata.Namespace + "/" + key
	}
	if err != nil {
		r.unread = append(r.unread, fabric.Unread{What: "what an object holds", Source: source, Gap: fabric.Gap{
			Reason: fabric.NotUnderstood, Detail: err.Error(), Remedy: "save it again with `kubectl get -o yaml`",
		}})
		return &object{}
	}
	r.list(k)[key] = o
	return o
}

var (
	// firstLine matches how kubectl's output, or a manifest, starts.
	firstLine  = lazyregexp.MustCompile(`\A(?:\s*(?:#.*|---.*|Warning: .*)\n)*\s*(?:[{\[]|(?:- )?(?:apiVersion|kind|items|metadata):)`)
	apiVersion = lazyregexp.MustCompile(`apiVersion"?: *["']?(?:v1|longhorn\.io/v1\w*|coordination\.k8s\.io/v1)\b`)
	// chatter matches what kubectl writes to standard error, which a terminal mixes in.
	chatter = lazyregexp.MustCompile(`(?m)^(?:Warning: |Error from server|error: |No resources found).*$`)
)

func isObjects(text string) bool {
	const head = 16 << 10
	// Every text passes here, and a search is quickest for a word that starts with a rare letter.
	return strings.Contains(text, "Version") && strings.Contains(text, "apiVersion") &&
		firstLine.MatchString(text[:min(len(text), head)]) && apiVersion.MatchString(text)
}

// ReadText takes a whole file that parses, whatever its comments and annotations look like.
func (r *inventory) ReadText(file input.File, text string) bool {
	used, err := r.Read(input.Block{File: file.Path, Line: 1, Text: text, At: file.At})
	return used && err == nil
}

func (r *inventory) Read(block input.Block) (bool, error) {
	if strings.HasPrefix(block.Text, listingsStart) {
		return true, r.readListings(block)
	}
	if block.Filtered || !isObjects(block.Text) {
		return false, nil
	}
	for _, line := range []string{"\nWarning: ", "\nError from server", "\nerror: ", "\nNo resources found"} {
		if strings.HasPrefix(block.Text, line[1:]) || strings.Contains(block.Text, line) {
			block.Text = chatter.ReplaceAllString(block.Text, "")
		}
	}
	items, err := split(block)
	if err != nil {
		return true, err
	}
	used := false
	var read []*object
	for _, item := range items {
		if used = used || item.kind != "" || item.data == nil; item.kind != "" {
			read = append(read, r.add(item.kind, item.data, block.Source(item.line, "")))
		}
	}
	seen := savedAt(block, read)
	for _, o := range read {
		o.seen = seen
	}
	return used, nil
}

// savedAt dates saved output by the transcript's clock or, if that is later, by
// the last renewal of a Lease that is no share's: all shares may be stale together.
func savedAt(block input.Block, objects []*object) fabric.Fact[time.Time] {
	latest, source := block.At, block.Source(0, "date")
	for _, o := range objects {
		if o.Spec.RenewTime.After(latest) && !o.ownedByShare() {
			latest, source = o.Spec.RenewTime, o.at("renewTime")
		}
	}
	if latest.IsZero() {
		return fabric.Fact[time.Time]{}
	}
	return fabric.Known(latest, source)
}

// item is one object as JSON. One without data stands for an empty list.
type item struct {
	kind kind
	data []byte
	line int
}

// document is an object, or a list of them.
type document struct {
	typeMeta
	Items []json.RawMessage
}

// split returns the objects of YAML documents or of JSON values.
func split(block input.Block) ([]item, error) {
	if start := strings.TrimSpace(block.Text); strings.HasPrefix(start, "{") && strings.HasPrefix(strings.TrimSpace(start[1:]), `"`) {
		return splitJSON(block)
	}
	var items []item
	for decoder := yaml.NewDecoder(strings.NewReader(block.Text)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return items, nil
		} else if err != nil {
			var line int // the message itself may quote a secret
			_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &line)
			return nil, fmt.Errorf("the YAML of the Kubernetes objects is malformed or cut short near line %d", block.Line+max(line, 1)-1)
		}
		for _, top := range concatenated(root.Content[0]) {
			items = append(items, itemsOf(top, block.Line)...)
		}
	}
}

// concatenated parts outputs that were appended to one file without "---",
// which read as one mapping whose keys repeat.
func concatenated(root *yaml.Node) []*yaml.Node {
	if root.Kind != yaml.MappingNode {
		return []*yaml.Node{root}
	}
	var parts []*yaml.Node
	var seen map[string]bool
	for pair := range slices.Chunk(root.Content, 2) {
		if key := pair[0]; seen == nil || seen[key.Value] {
			parts, seen = append(parts, &yaml.Node{Kind: yaml.MappingNode, Line: key.Line}), map[string]bool{}
		}
		last := parts[len(parts)-1]
		last.Content, seen[pair[0].Value] = append(last.Content, pair...), true
	}
	return parts
}

func itemsOf(top *yaml.Node, offset int) []item {
	nodes := []*yaml.Node{top}
	if list := child(top, "items"); list.Kind == yaml.SequenceNode {
		nodes = list.Content
	} else if top.Kind == yaml.SequenceNode {
		nodes = top.Content
	}
	if len(nodes) == 0 {
		return []item{{}}
	}
	var items []item
	for _, node := range nodes {
		if k := (typeMeta{child(node, "apiVersion").Value, child(node, "kind").Value}).kind(); k != "" {
			items = append(items, item{k, toJSON(node), offset + node.Line - 1})
		}
	}
	return items
}

func child(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}

// toJSON returns nothing, which no object decodes from, for what JSON cannot hold.
func toJSON(node *yaml.Node) []byte {
	var value any
	if node.Decode(&value) != nil {
		return []byte{}
	}
	data, _ := json.Marshal(value)
	return append([]byte{}, data...)
}

func splitJSON(block input.Block) ([]item, error) {
	var items []item
	for decoder := json.NewDecoder(strings.NewReader(block.Text)); ; {
		var whole json.RawMessage
		if err := decoder.Decode(&whole); errors.Is(err, io.EOF) {
			return items, nil
		} else if err != nil {
			return nil, errors.New("the JSON of the Kubernetes objects is malformed or cut short")
		}
		var list document
		if json.Unmarshal(whole, &list) != nil || list.Items == nil {
			list.Items = []json.RawMessage{whole}
		} else if len(list.Items) == 0 {
			items = append(items, item{})
		}
		for _, data := range list.Items {
			// The items of an API server's own list have the list's kind.
			meta := typeMeta{list.APIVersion, strings.TrimSuffix(list.Kind, "List")}
			if json.Unmarshal(data, &meta) == nil {
				items = append(items, item{kind: meta.kind(), data: data})
			}
		}
	}
}
