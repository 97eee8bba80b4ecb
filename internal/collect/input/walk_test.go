package input

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func packWith(open func(io.Writer) io.WriteCloser, data []byte) []byte {
	var out bytes.Buffer
	w := open(&out)
	must(w.Write(data))
	must(0, w.Close())
	return out.Bytes()
}

func gzipped(data []byte) []byte {
	return packWith(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }, data)
}

type member struct {
	name string
	data []byte
}

func tarOf(members ...member) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, m := range members {
		must(0, w.WriteHeader(&tar.Header{Name: m.name, Size: int64(len(m.data)), Mode: 0o644}))
		must(w.Write(m.data))
	}
	must(0, w.Close())
	return out.Bytes()
}

// describe lists each file as "path=content", or with its error.
func describe(files *[]string) func(File) error {
	return func(file File) error {
		data, err := []byte(file.Link), file.Err
		if err == nil && file.Link == "" {
			data, err = file.ReadAll()
		}
		if err != nil {
			data = []byte(err.Error())
		}
		*files = append(*files, file.Path+"="+string(data[:min(len(data), 80)]))
		return nil
	}
}

func TestWalkStreamsArchives(t *testing.T) {
	plain := tarOf(member{"a/one.txt", []byte("1")}, member{"../../two.txt.gz", gzipped([]byte("2"))})
	for name, archive := range map[string][]byte{
		"tar":  plain,
		"gzip": gzipped(plain),
		"xz":   packWith(func(w io.Writer) io.WriteCloser { return must(xz.NewWriter(w)) }, plain),
		"zstd": packWith(func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) }, plain),
	} {
		var files []string
		err := Walk("-", bytes.NewReader(archive), describe(&files))
		if want := []string{"stdin/a/one.txt=1", "stdin/two.txt.gz=2"}; err != nil || !slices.Equal(files, want) {
			t.Errorf("%s: got %q, %v; want %q", name, files, err, want)
		}
	}
}

func TestWalkRefusesWhatIsPastALimit(t *testing.T) {
	nested := []byte("deep")
	for range MaxNesting + 1 {
		nested = tarOf(member{"in", nested})
	}
	zeros := make([]byte, MaxText/4)
	bomb := packWith(func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) }, zeros)
	var huge bytes.Buffer
	must(0, tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "huge", Size: MaxArchive + 1}))
	for want, archive := range map[string][]byte{
		"of 2 archives within one another": nested,
		"times its own size":               tarOf(slices.Repeat([]member{{"bomb.zst", bomb}}, 50)...),
		"of 2 GiB":                         huge.Bytes(),
	} {
		var files []string
		err := WalkReader("in", bytes.NewReader(archive), describe(&files))
		if got := fmt.Sprint(files, err); !strings.Contains(got, want) {
			t.Errorf("got %.300q, want %q", got, want)
		}
	}
}

func TestLargeTextIsRefusedUnread(t *testing.T) {
	file := File{size: MaxText + 1}
	if _, err := file.ReadAll(); !errors.Is(err, ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestCutArchiveIsAnError(t *testing.T) {
	var squares []byte
	for i := range 5000 {
		squares = fmt.Append(squares, i*i)
	}
	whole := gzipped(tarOf(member{"one", squares}))
	var files []string
	if err := WalkReader("cut.tar.gz", bytes.NewReader(whole[:len(whole)/2]), describe(&files)); err == nil || !strings.Contains(err.Error(), "cut.tar.gz") {
		t.Errorf("got %v", err)
	}
}

func TestWalkSkipsCopiesAndDoesNotLoop(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"in/..data/leaf1.json", "in/.git/config", "in/rack/node1.txt"} {
		must(0, os.MkdirAll(filepath.Dir(name), 0o755))
		must(0, os.WriteFile(name, []byte("x"), 0o644))
	}
	must(0, os.Symlink("..data/leaf1.json", "in/leaf1.json"))
	must(0, os.Symlink("..", "in/rack/up"))
	var files []string
	err := Walk("in", nil, describe(&files))
	if want := []string{"in/leaf1.json=x", "in/rack/node1.txt=x", "in/rack/up=.."}; err != nil || !slices.Equal(files, want) {
		t.Errorf("got %q, %v; want %q", files, err, want)
	}
}

func FuzzWalk(f *testing.F) {
	f.Add(tarOf(member{"one", []byte("1")}))
	f.Add(gzipped(tarOf(member{"../one.gz", gzipped([]byte("1"))})))
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = WalkReader("in", bytes.NewReader(data), func(file File) error {
			if !strings.HasPrefix(file.Path, "in") || strings.Contains(file.Path, "/../") {
				t.Errorf("the path %q leaves its archive", file.Path)
			}
			return nil
		})
	})
}
