package history

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// Decoding by reflection takes most of the time that a long history needs. So the
// usual line is cut up here: a call or a return whose fields come in the order in
// which this package writes them, with no escapes. Attributes and data still go to
// the library. Any other line, and any mistake, is left to decoder.event.

// A cursor reads a line from the left. Once it has failed it stays so.
type cursor struct {
	rest   []byte
	failed bool
}

// has passes over text and a space after it, if the line goes on so.
func (c *cursor) has(text string) bool {
	if len(c.rest) < len(text) || string(c.rest[:len(text)]) != text {
		return false
	}
	if c.rest = c.rest[len(text):]; len(c.rest) > 0 && c.rest[0] == ' ' {
		c.rest = c.rest[1:]
	}
	return true
}

func (c *cursor) need(text string) { c.failed = !c.has(text) || c.failed }

// field passes over a comma and the name of a field, if that one is next.
func (c *cursor) field(name string) bool {
	before := c.rest
	if c.has(",") && c.has(name) {
		return true
	}
	c.rest = before
	return false
}

// word reads a string of printable ASCII.
func (c *cursor) word() []byte {
	for i := 1; i < len(c.rest) && c.rest[0] == '"' && ' ' <= c.rest[i] && c.rest[i] <= '~' && c.rest[i] != '\\'; i++ {
		if word := c.rest[1:i]; c.rest[i] == '"' {
			c.rest = c.rest[i+1:]
			return word
		}
	}
	c.failed = true
	return nil
}

// number reads up to nine digits, which fit any int.
func (c *cursor) number() (n int) {
	i := 0
	for ; i < min(len(c.rest), 9) && '0' <= c.rest[i] && c.rest[i] <= '9'; i++ {
		n = 10*n + int(c.rest[i]-'0')
	}
	c.failed = c.failed || i == 0 || i > 1 && c.rest[0] == '0'
	c.rest = c.rest[i:]
	return n
}

// integers reads the inputs or outputs of an object's call.
func (c *cursor) integers() []tensor.Tensor {
	var room [4]int64
	read := room[:0]
	for c.need("["); !c.failed && !c.has("]"); {
		if len(read) > 0 {
			c.need(",")
		}
		read = append(read, int64(c.number()))
	}
	return scalars(read)
}

// value reads any JSON value, with d's token reader.
func (c *cursor) value(d *decoder) jsontext.Value {
	tokens := d.scan(c.rest)
	value, err := tokens.ReadValue()
	if err != nil {
		c.failed = true
		return nil
	}
	end := int(tokens.InputOffset())
	value, c.rest = c.rest[end-len(value):end], c.rest[end:]
	return value
}

// quick decodes a usual line into e, and reports whether it is one. A call goes into
// room, which must be zero.
func (d *decoder) quick(line []byte, e *Event, room *spec.Call) bool {
	c := cursor{rest: line, failed: len(line) >= longValue}
	c.need(`{"event":`)
	kind := c.word()
	if c.failed || !c.field(`"id":`) {
		return false
	}
	*e = Event{ID: spec.ID(c.number())}
	var err error
	switch string(kind) {
	case "call":
		e.Kind, e.Call, room.ID = Call, room, e.ID
		err = d.quickCall(&c, e)
	case "return":
		if e.Kind = Return; c.field(`"outputs":`) {
			if e.OfObject = !bytes.HasPrefix(c.rest, []byte("[{")); e.OfObject {
				e.Result.Outputs = c.integers()
				c.failed = c.failed || len(e.Result.Outputs) == 0
			} else {
				e.Result.Outputs = d.quickTensors(&c)
			}
		}
		if c.field(`"code":`) {
			e.Result.Code, err = status.ParseCode(string(c.word()))
		}
		if c.field(`"message":`) {
			e.Result.Message = string(c.word())
		}
	}
	return e.Kind != 0 && err == nil && !c.failed && bytes.Equal(c.rest, []byte("}"))
}

func (d *decoder) quickCall(c *cursor, e *Event) error {
	c.failed = !c.field(`"op":`) || c.failed
	name := c.word()
	op, known := d.ops[string(name)]
	if !known {
		op, _ = spec.ParseOp(string(name))
		if d.ops == nil || len(d.ops) > 1000 {
			d.ops = map[string]spec.Op{}
		}
		d.ops[string(name)] = op
	}
	if e.Call.Op = op; op == "" {
		c.failed = !c.field(`"inputs":`) || c.failed
		if e.OfObject, e.Call.Op, e.Call.Inputs = true, spec.Op(name), c.integers(); c.field(`"client":`) {
			e.Client = c.number()
		}
		return nil
	}
	if c.field(`"on":`) {
		e.Call.On = spec.ID(c.number())
	}
	var attrs jsontext.Value
	if c.field(`"attrs":`) {
		attrs = c.value(d)
	}
	if c.field(`"inputs":`) {
		e.Call.Inputs = d.quickTensors(c)
	}
	if c.field(`"client":`) {
		e.Client = c.number()
	}
	return d.attrs(e.Call.Op, attrs, &e.Call.Attrs)
}

func (d *decoder) quickTensors(c *cursor) (tensors []tensor.Tensor) {
	var room [4]tensor.Tensor
	read := room[:0]
	for c.need("["); !c.failed && (len(read) == 0 || c.has(",")); {
		w := tensorJSON{Shape: d.sizes[:0]}
		c.need(`{"dtype":`)
		dtype, err := tensor.ParseDType(string(c.word()))
		c.failed = !c.field(`"shape":`) || !c.has("[") || c.failed
		for !c.failed && !c.has("]") {
			if len(w.Shape) > 0 {
				c.need(",")
			}
			w.Shape = append(w.Shape, size(c.number()))
		}
		if c.failed = !c.field(`"data":`) || err != nil || c.failed; c.failed {
			return nil
		}
		w.Data = c.value(d)
		if c.need("}"); c.failed {
			return nil
		}
		t, err := d.items(dtype, w, 0)
		read, c.failed = append(read, t), err != nil
	}
	c.need("]")
	return append(make([]tensor.Tensor, 0, len(read)), read...)
}
