package input

import "github.com/rocevet/rocevet/internal/fabric"

// Claims gathers what one file says in one family of formats. It shares nothing
// with other files, so files are read side by side and in any order. Each method
// reports whether it took its input. An error means that the input is in one of
// the formats, and is too damaged or too large to use.
type Claims interface {
	// ReadFile is offered the file before it is read as text. It leaves Body unread if it reports false.
	ReadFile(file File) (bool, error)
	// ReadText is offered a text before it is cut at prompts, which comments can resemble.
	ReadText(file File, text string) bool
	Read(block Block) (bool, error)
}

// BlocksOnly is embedded by Claims that take only some of the three.
type BlocksOnly struct{}

// ReadFile implements Claims.
func (BlocksOnly) ReadFile(File) (bool, error) { return false, nil }

// ReadText implements Claims.
func (BlocksOnly) ReadText(File, string) bool { return false }

// Reader reads one family of formats for one call of Collect.
type Reader struct {
	// open returns empty claims, with the function that keeps them for assemble.
	open     func() (claims Claims, keep func())
	assemble func(*fabric.Fabric)
}

// NewReader returns the reader whose claims are a C. Assemble adds the claims of
// all files, in the order of their paths, to the model.
func NewReader[C any, P interface {
	*C
	Claims
}](blank C, assemble func(files []*C, model *fabric.Fabric),
) Reader {
	var kept []*C
	return Reader{
		open: func() (Claims, func()) {
			claims := blank
			return P(&claims), func() { kept = append(kept, &claims) }
		},
		assemble: func(model *fabric.Fabric) {
			files := kept
			kept = nil
			assemble(files, model)
		},
	}
}
