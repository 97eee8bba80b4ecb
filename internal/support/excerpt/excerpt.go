// Package excerpt cuts input files down to what the readers use.
//
// It knows no format, and no reader reports to it. It takes lines, JSON members
// and words out of the files, reads them again, and puts back only those without
// which the model changes. So what the model does not hold is not kept, whatever
// it is called, and a new reader is covered without a line of code here.
package excerpt

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/fabric/parallel"
	"github.com/rocevet/rocevet/internal/render/progress"
)

// Reader returns the model of some of the files, given by their indexes, if they had these texts. Calls may run side by side.
type Reader func(ctx context.Context, files []int, texts [][]byte) (*fabric.Fabric, error)

// File is one input, as input.Text decodes it.
type File struct{ Path, Text string }

// Cut returns what is left of each file. Line numbers are kept.
//
// Most files of a fleet differ from another only in their numbers, so one of each shape is studied first. Then accept is
// asked whether the cut texts still give the whole model. If they do not, every file is studied.
func Cut(ctx context.Context, files []File, read Reader, accept func(texts [][]byte) bool) ([][]byte, error) {
	s := search{read: read, files: files, outlines: make([]*outline, len(files)), needed: map[class]bool{}}
	s.keepWords("cat grep ip address show") // these commands spare the readers a look at each line of their output
	all, isNeeded := make([]int, len(files)), func(c class) bool { return s.needed[c] }
	for i := range all {
		all[i] = i
	}
	// Rendering a file shows its shape, so the first samples go by a cheaper mark of it.
	samples := s.withSamples(nil, func(i int) class { return class(strings.Count(files[i].Text, "\n")) })
	for len(samples) < len(all) {
		if err := s.study(ctx, samples); err != nil {
			return nil, err
		}
		progress.Stage(ctx, "Cutting the files down")
		texts, shapes := s.render(ctx, all, isNeeded)
		if more := s.withSamples(samples, func(i int) class { return shapes[i] }); len(more) > len(samples) {
			samples = more
		} else if accept(texts) {
			return texts, nil
		} else {
			break
		}
	}
	if err := s.study(ctx, all); err != nil {
		return nil, err
	}
	texts, _ := s.render(progress.Without(ctx), all, isNeeded)
	return texts, nil
}

// withSamples adds to some files one of each other shape, and returns them in order.
func (s *search) withSamples(samples []int, shapeOf func(file int) class) []int {
	covered := map[class]bool{}
	for _, i := range samples {
		covered[shapeOf(i)] = true
	}
	samples = slices.Clone(samples)
	for i, file := range s.files {
		// A file of a copied tree takes its meaning from its path.
		if _, original := input.SystemPath(file.Path); original != "" || !covered[shapeOf(i)] {
			covered[shapeOf(i)], samples = true, append(samples, i)
		}
	}
	slices.Sort(samples)
	return slices.Compact(samples)
}

// study learns what some files need. It starts with small groups, which are quick to read, and teach nearly all.
func (s *search) study(ctx context.Context, files []int) error {
	const sampledHosts = 4
	var network []int
	trees, hosts := map[string][]int{}, 0
	progress.Stage(ctx, "Finding what was used")
	isHost, err := s.learnEach(ctx, files)
	if err != nil {
		return err
	}
	for _, i := range files {
		switch root, original := input.SystemPath(s.files[i].Path); {
		case original != "":
			trees[root] = append(trees[root], i)
		case !isHost[i]:
			network = append(network, i)
		case hosts < sampledHosts:
			network, hosts = append(network, i), hosts+1
		}
	}
	var groups [][]int
	for _, root := range slices.Sorted(maps.Keys(trees)) {
		groups = append(groups, trees[root])
	}
	if groups = append(groups, network); len(network) < len(files) {
		groups = append(groups, files)
	}
	for _, group := range groups {
		if _, err := s.learn(progress.Without(ctx), group); err != nil {
			return err
		}
	}
	return nil
}

// learnEach learns from each file alone, and returns which files are those of hosts. JSON and other texts have few
// classes in common, so the two kinds are learnt side by side.
func (s *search) learnEach(ctx context.Context, files []int) (isHost []bool, _ error) {
	kinds := fabric.GroupBy(files, func(i int) bool { return strings.HasPrefix(s.files[i].Text, "{") })
	isHost, learnt := make([]bool, len(s.files)), make([]search, len(kinds))
	failures := parallel.Map(len(kinds), func(kind int) error {
		own := &learnt[kind]
		*own = *s
		own.needed = maps.Clone(s.needed)
		for _, i := range kinds[kind] {
			if s.outlines[i] == nil {
				s.outlines[i] = outlineOf(s.files[i].Text)
			}
			model, err := own.learn(progress.Without(ctx), []int{i})
			if err != nil {
				return err
			}
			isHost[i] = len(model.Devices) == 1 && model.Devices[0].Kind == fabric.Host
			progress.Count(ctx)
		}
		return nil
	})
	for _, own := range learnt {
		maps.Copy(s.needed, own.needed)
	}
	return isHost, cmp.Or(failures...)
}

type search struct {
	read     Reader
	files    []File
	outlines []*outline // of the files that are studied; each is three times as large as its text
	needed   map[class]bool
}

func (s *search) render(ctx context.Context, group []int, kept func(class) bool) (texts [][]byte, shapes []class) {
	shapes = make([]class, len(group))
	spare := sync.Pool{New: func() any { return &outline{} }} // for the files that are not studied
	return parallel.Map(len(group), func(i int) []byte {
		defer progress.Count(ctx)
		if o := s.outlines[group[i]]; o != nil {
			shapes[i] = o.shape
			return o.render(kept)
		}
		o := spare.Get().(*outline)
		defer spare.Put(o)
		if o.draw(s.files[group[i]].Text); o.shape != o.decidedFor || len(o.stays) != len(o.pieces) {
			o.decide(kept)
		}
		shapes[i] = o.shape
		return o.renderAsDecided()
	}), shapes
}

// modelOf reads a group of files without the pieces that are not kept.
func (s *search) modelOf(ctx context.Context, group []int, kept func(class) bool) (*fabric.Fabric, error) {
	texts, _ := s.render(ctx, group, kept)
	return s.read(ctx, group, texts)
}

// keepWords keeps the words that a report cites anyway, so that a command stays readable even if its output alone would do.
func (s *search) keepWords(citation string) {
	for from, to := range words(citation, false) {
		if c, hasNumber := shapeOfWord(citation[from:to]); !hasNumber {
			s.needed[c] = true
		}
	}
}

// learn adds to the needed classes until they alone give a group's model, which it returns.
func (s *search) learn(ctx context.Context, group []int) (*fabric.Fabric, error) {
	dropped := map[class]bool{}
	isLeft := func(c class) bool { return !dropped[c] }
	want, err := s.modelOf(ctx, group, isLeft)
	if err != nil {
		return nil, err
	}
	isEnough := func(kept func(class) bool, cited func(string)) bool {
		got, err := s.modelOf(ctx, group, kept)
		return err == nil && sameModel(want, got, cited)
	}
	if isEnough(func(c class) bool { return s.needed[c] }, nil) {
		return want, nil
	}
	if !isEnough(isLeft, s.keepWords) { // everything would then seem to be needed
		return nil, errors.Join(ctx.Err(), errors.New("the inputs do not read the same twice, so what was used cannot be told"))
	}
	for depth, atWords := uint16(0), false; !atWords; depth++ {
		candidates, found := s.candidates(group, dropped, func(p piece) bool { return p.kind != wordKind && p.depth == depth })
		if atWords = !found; atWords {
			candidates, _ = s.candidates(group, dropped, func(p piece) bool { return p.kind == wordKind })
		}
		// The batch halves after a failure and doubles after a success, which suits both few and many needed classes.
		for size := len(candidates); len(candidates) > 0 && ctx.Err() == nil; {
			batch := candidates[:min(size, len(candidates))]
			for _, c := range batch {
				dropped[c] = true
			}
			if isEnough(isLeft, nil) {
				candidates, size = candidates[len(batch):], 2*len(batch)
				continue
			}
			for _, c := range batch {
				delete(dropped, c)
			}
			if size = max(1, len(batch)/2); len(batch) == 1 {
				s.needed[batch[0]], candidates = true, candidates[1:]
			}
		}
	}
	return want, ctx.Err()
}

// candidates returns the undecided classes of the chosen pieces that are left, and whether any such piece is.
// The last comes first, so that an output goes before its command.
func (s *search) candidates(group []int, dropped map[class]bool, chosen func(piece) bool) (classes []class, found bool) {
	listed := map[class]bool{}
	for _, file := range group {
		pieces := s.outlines[file].pieces
		for i := 0; i < len(pieces); i++ {
			switch p := pieces[i]; {
			case dropped[p.class]:
				i = int(p.after) - 1
			case !chosen(p):
			case s.needed[p.class] || listed[p.class]:
				found = true
			default:
				found, listed[p.class], classes = true, true, append(classes, p.class)
			}
		}
	}
	slices.Reverse(classes)
	return classes, found
}
