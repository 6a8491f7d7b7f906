package history

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// Each kind of event has its own line type, so that a field which one kind
// does not know is ignored there, whatever it means to another.
type (
	bareLine struct {
		Event string `json:"event"`
	}
	beginLine struct {
		Event   string `json:"event"`
		Format  *int64 `json:"format"`
		Name    string `json:"name,omitempty"`
		Dialect string `json:"dialect,omitempty"`
		Source  string `json:"source,omitempty"`
	}
	callLine struct {
		Event     string         `json:"event"`
		ID        spec.ID        `json:"id"`
		Op        string         `json:"op"`
		On        spec.ID        `json:"on,omitzero"`
		Attrs     jsontext.Value `json:"attrs,omitempty"`
		Inputs    []tensorJSON   `json:"inputs,omitempty"`
		Cancelled bool           `json:"cancelled,omitzero"`
		Client    int            `json:"client,omitzero"`
	}
	returnLine[T tensorJSON | int64] struct {
		Event   string  `json:"event"`
		ID      spec.ID `json:"id"`
		Outputs []T     `json:"outputs,omitempty"`
		Code    string  `json:"code,omitempty"`
		Message string  `json:"message,omitempty"`
	}
	cancelLine struct {
		Event string  `json:"event"`
		ID    spec.ID `json:"id"`
	}
)

// MarshalJSON returns e's line in the format, without the newline.
func (e Event) MarshalJSON() ([]byte, error) { return e.marshal(Format) }

func (e Event) marshal(format int64) ([]byte, error) {
	if err := e.validate(); err != nil {
		return nil, err
	}
	switch name, h := e.Kind.String(), e.Header; {
	case e.Kind == Begin && (e.OfObject || h.Object != ""):
		return json.Marshal(objectBeginLine{name, NewestFormat, h.Name, h.Object, h.Promises, h.Source}, lenient)
	case e.Kind == Begin:
		return json.Marshal(beginLine{name, &format, h.Name, h.Dialect.String(), h.Source}, lenient)
	case e.Kind == Call && e.OfObject:
		inputs, err := integers(e.Call.Inputs)
		if err != nil {
			return nil, err
		}
		return json.Marshal(objectCallLine{name, e.ID, e.Call.Op, inputs, e.Cancelled, e.Client}, lenient)
	case e.Kind == Call:
		attrs, err := encodeAttrs(e.Call.Op, e.Call.Attrs)
		if err != nil {
			return nil, err
		}
		inputs, err := encodeTensors(e.Call.Inputs)
		if err != nil {
			return nil, err
		}
		return json.Marshal(callLine{name, e.ID, string(e.Call.Op), e.Call.On, attrs, inputs, e.Cancelled, e.Client})
	case e.Kind == Return && e.OfObject:
		return marshalReturn(e, integers)
	case e.Kind == Return:
		return marshalReturn(e, encodeTensors)
	case e.Kind == Cancel:
		return json.Marshal(cancelLine{name, e.ID})
	default:
		return json.Marshal(bareLine{name})
	}
}

// lenient lets a name or a message hold any bytes. Tensors spell theirs in base64.
var lenient = jsontext.AllowInvalidUTF8(true)

func marshalReturn[T tensorJSON | int64](e Event, encode func([]tensor.Tensor) ([]T, error)) ([]byte, error) {
	outputs, err := encode(e.Result.Outputs)
	if err != nil {
		return nil, err
	}
	line := returnLine[T]{Event: e.Kind.String(), ID: e.ID, Outputs: outputs, Message: e.Result.Message}
	if e.Result.Code != status.OK {
		line.Code = e.Result.Code.String()
	}
	return json.Marshal(line, lenient)
}

// UnmarshalJSON reads one line of the format.
func (e *Event) UnmarshalJSON(line []byte) error {
	decoded, err := new(decoder).event(line)
	if err == nil {
		*e = decoded
	}
	return err
}

// A decoder turns lines into events. It exists to reuse its buffers.
type decoder struct {
	source bytes.Buffer
	tokens jsontext.Decoder
	sizes  [4]size            // room for a shape
	ops    map[string]spec.Op // by the names that quick has met; "" for one of an object
}

// scan returns a token reader over data, good until the next scan.
func (d *decoder) scan(data []byte) *jsontext.Decoder {
	d.source = *bytes.NewBuffer(data)
	d.tokens.Reset(&d.source)
	return &d.tokens
}

// members yields the names and values of a JSON object, each good until the next. It stops
// in silence at broken JSON, which is reported by whoever decodes the whole line.
func (d *decoder) members(object []byte) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		tokens := d.scan(object)
		for open, _ := tokens.ReadToken(); open.Kind() == '{' && tokens.PeekKind() == '"'; {
			token, nameErr := tokens.ReadToken()
			name := token.String()
			if value, err := tokens.ReadValue(); nameErr != nil || err != nil || !yield(name, value) {
				return
			}
		}
	}
}

func (d *decoder) event(line []byte) (e Event, err error) {
	switch e.Kind, err = d.kind(line); e.Kind {
	case Begin:
		if e.Header, err = decodeBegin(line); err != nil {
			return Event{}, err // a newer format may have other fields
		}
	case Call:
		err = d.call(line, &e)
	case Return:
		err = d.result(line, &e)
	case Cancel:
		var l cancelLine
		err = unmarshal(line, &l)
		e.ID = l.ID
	case Idle:
		err = unmarshal(line, new(bareLine))
	}
	if err != nil && !decodeObjectLine(line, &e) {
		return Event{}, cmp.Or(d.misspelt(line, fieldsThatCount[e.Kind]), err)
	}
	return e, cmp.Or(d.misspelt(line, fieldsThatCount[e.Kind]), e.validate())
}

// kind reads the line only as far as its "event" field, usually the first.
func (d *decoder) kind(line []byte) (Kind, error) {
	for name, value := range d.members(line) {
		if name == "event" && value.Kind() == '"' {
			if i := slices.Index(kindNames, string(value[1:len(value)-1])); i > 0 {
				return Kind(i), nil
			}
		}
	}
	// The quick look failed. Read the whole line, to say why.
	var l bareLine
	switch err := unmarshal(line, &l); {
	case bytes.HasPrefix(line, []byte("[")):
		return 0, errors.New("the line must be a JSON object: write one event on each line, with no array around them")
	case err != nil:
		return 0, err
	case l.Event == "":
		return 0, errors.New(`the line has no "event" field`)
	case !slices.Contains(kindNames, l.Event):
		return 0, fmt.Errorf("unknown event %.40q: want begin, call, return, cancel or idle", l.Event)
	}
	return Kind(slices.Index(kindNames, l.Event)), nil
}

func decodeBegin(line []byte) (*Header, error) {
	// The version comes first, since a newer format may spell the rest otherwise.
	var version struct {
		Format int64 `json:"format"`
	}
	if unmarshal(line, &version) == nil && version.Format > NewestFormat {
		return nil, fmt.Errorf("format %d is newer than this sluice, which reads formats up to %d", version.Format, NewestFormat)
	}
	var l beginLine
	err := unmarshal(line, &l)
	switch {
	case err != nil:
		return nil, err
	case l.Format != nil && *l.Format < 1:
		return nil, fmt.Errorf("there is no format %d", *l.Format)
	}
	h := &Header{Name: l.Name, Source: l.Source}
	if l.Dialect != "" {
		h.Dialect, err = spec.ParseDialect(l.Dialect)
	}
	if err == nil && version.Format > Format {
		err = decodeObjectBegin(line, h)
	}
	return h, err
}

func (d *decoder) call(line []byte, e *Event) error {
	var l callLine
	err := unmarshal(line, &l)
	if err != nil {
		return err
	}
	c := &spec.Call{ID: l.ID, On: l.On}
	e.ID, e.Call, e.Cancelled, e.Client = l.ID, c, l.Cancelled, l.Client
	if l.Op == "" {
		return errors.New(`a call event needs an "op"`)
	}
	if c.Op, err = spec.ParseOp(l.Op); err != nil {
		return err
	}
	if err := d.attrs(c.Op, l.Attrs, &c.Attrs); err != nil {
		return err
	}
	c.Inputs, err = d.tensors("input", l.Inputs)
	return err
}

func (d *decoder) result(line []byte, e *Event) error {
	var l returnLine[tensorJSON]
	err := unmarshal(line, &l)
	if err != nil {
		return err
	}
	e.ID, e.Result.Message = l.ID, l.Message
	if l.Code != "" {
		if e.Result.Code, err = status.ParseCode(l.Code); err != nil {
			return err
		}
	}
	e.Result.Outputs, err = d.tensors("output", l.Outputs)
	return err
}

// A refusal is an error that is already in the format's terms.
type refusal string

func (r refusal) Error() string { return string(r) }

// unmarshal is json.Unmarshal with errors in the format's terms, not Go's.
func unmarshal[T any](data []byte, into *T) error {
	var err error
	if len(data) < longValue {
		err = json.Unmarshal(data, into)
	} else {
		err = json.Unmarshal(data, into, cappedLists)
	}
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[refusal](err); ok {
		return e
	}
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if strings.Count(string(e.JSONPointer), "/optional/") > tensor.MaxNesting {
			return errNesting // and so far past it that the library gave up first
		}
		return fmt.Errorf("broken JSON at byte %d: %w (%s)", e.ByteOffset+1, e.Err, hint(data[min(e.ByteOffset, int64(len(data))):]))
	}
	if e, ok := errors.AsType[*json.SemanticError](err); ok && e.GoType != nil {
		what := "the value"
		if e.JSONPointer != "" {
			what = fmt.Sprintf("%.60q", strings.TrimPrefix(string(e.JSONPointer), "/"))
		}
		if len(e.JSONValue) > 0 {
			return fmt.Errorf("%s must be %s, not %.40s", what, describeType(e.GoType), e.JSONValue)
		}
		return fmt.Errorf("%s must be %s", what, describeType(e.GoType))
	}
	return err
}

// hint says how to mend broken JSON, given the line from the fault on.
func hint(rest []byte) string {
	rest = bytes.TrimPrefix(rest, []byte("-"))
	if bytes.HasPrefix(rest, []byte("NaN")) || bytes.HasPrefix(rest, []byte("Infinity")) { // as Python writes them
		return `write "nan", "inf" or "-inf", in quotes`
	}
	return "each line must be one whole JSON object, in UTF-8 or marked UTF-16, ended by LF or CRLF"
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Int, reflect.Int64:
		return fmt.Sprintf("an integer of at most %d bits", t.Bits())
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "an array"
	}
	return "a JSON object"
}
