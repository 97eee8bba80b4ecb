package excerpt

import (
	"math"
	"reflect"

	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
	"github.com/rocevet/rocevet/internal/fabric"
)

// quotation runs from the first mark to the last, since a quoted line may hold marks of its own.
var quotation = lazyregexp.MustCompile(`(?s)".*"`)

// WithoutQuotations empties what a sentence quotes. A reader quotes text that it could not use, which may be anything.
func WithoutQuotations(sentence string) string { return quotation.ReplaceAllString(sentence, `""`) }

// SameModel is reflect.DeepEqual, except for what notes and gaps quote.
func SameModel(a, b *fabric.Fabric) bool { return sameModel(a, b, nil) }

// sameModel passes what each source cites to cited, which may be nil.
func sameModel(a, b *fabric.Fabric, cited func(string)) bool {
	return comparison{map[visit]bool{}, cited}.same(reflect.ValueOf(a), reflect.ValueOf(b))
}

type comparison struct {
	followed map[visit]bool // the model has circles, and shared parts
	cited    func(string)
}

type visit struct {
	a, b uintptr
	of   reflect.Type
}

// factBasis is the first field of each fact, which holds the words of its source or its gap.
var (
	factBasis, _ = reflect.TypeFor[fabric.Fact[bool]]().FieldByName("basis")
	factKnown    = indexOfField(reflect.TypeFor[fabric.Fact[bool]](), "known")
	basisWhat    = indexOfField(factBasis.Type, "what")
)

func indexOfField(t reflect.Type, name string) int {
	field, _ := t.FieldByName(name)
	return field.Index[0]
}

func (c comparison) same(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.String:
		return a.String() == b.String()
	case reflect.Bool:
		return a.Bool() == b.Bool()
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return a.Uint() == b.Uint()
	case reflect.Pointer:
		if !c.follows(a, b) {
			return true
		}
		return !a.IsNil() && !b.IsNil() && c.same(a.Elem(), b.Elem())
	case reflect.Interface:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
		return a.Elem().Type() == b.Elem().Type() && c.same(a.Elem(), b.Elem())
	case reflect.Struct:
		return c.sameFields(a, b)
	case reflect.Slice, reflect.Array:
		same := a.Len() == b.Len()
		if same && a.Kind() == reflect.Slice && a.Pointer() == b.Pointer() { // such as the columns of counters, which ports share
			return true
		}
		for i := 0; same && i < a.Len(); i++ {
			same = c.same(a.Index(i), b.Index(i))
		}
		return same
	case reflect.Map:
		same := a.Len() == b.Len()
		if !c.follows(a, b) {
			return true
		}
		for entry := a.MapRange(); same && entry.Next(); {
			other := b.MapIndex(entry.Key())
			same = other.IsValid() && c.same(entry.Value(), other)
		}
		return same
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(a.Float()) == math.Float64bits(b.Float())
	case reflect.Func:
		return a.IsNil() == b.IsNil()
	default:
		return a.Equal(b)
	}
}

// follows reports whether two pointers or maps differ, and are compared for the first time.
func (c comparison) follows(a, b reflect.Value) bool {
	pair := visit{a.Pointer(), b.Pointer(), a.Type()}
	if pair.a == pair.b || c.followed[pair] {
		return false
	}
	c.followed[pair] = true
	return true
}

func (c comparison) sameFields(a, b reflect.Value) bool {
	t, first := a.Type(), 0
	switch {
	case t == reflect.TypeFor[fabric.Source]() && c.cited != nil:
		c.cited(a.FieldByName("What").String())
	case a.NumField() > factKnown && a.Field(first).Type() == factBasis.Type:
		known, basis := a.Field(factKnown).Bool(), a.Field(first)
		if known && c.cited != nil {
			c.cited(basis.Field(basisWhat).String())
		}
		if !c.sameFrom(0, basis, b.Field(first), !known) {
			return false
		}
		first++
	}
	return c.sameFrom(first, a, b, t == reflect.TypeFor[fabric.Note]() || t == reflect.TypeFor[fabric.Gap]())
}

// sameFrom compares the fields of two structs from an index on. If they quote, their strings may differ in that.
func (c comparison) sameFrom(first int, a, b reflect.Value, quotes bool) bool {
	for i, count := first, a.NumField(); i < count; i++ {
		x, y := a.Field(i), b.Field(i)
		if !c.same(x, y) && (x.Kind() != reflect.String || !quotes || WithoutQuotations(x.String()) != WithoutQuotations(y.String())) {
			return false
		}
	}
	return true
}
