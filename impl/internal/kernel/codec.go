package kernel

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/sluice/sluice/impl/internal/wire"
	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// Checkpoints, definitions and snapshots share one envelope: the line
// "sluice WHAT\n", the version, a body, and the CRC-32 of all that.
// docs/datasets.md gives the bodies.
//
// Each is written in the oldest version that can hold it. What any version wrote
// must open for good, and impl/dataset/testdata holds samples.
func latestVersion(what string) int64 {
	if what == checkpointFormat {
		return exactVersion
	}
	return 2
}

func magic(what string) []byte { return []byte("sluice " + what + "\n") }

// An encoder writes one envelope. It keeps the first error for finish.
type encoder struct {
	what    string
	version int64
	exact   bool   // it holds what TensorFlow's checkpoints leave out
	data    []byte // of the body
	err     error
}

func newEncoder(what string) *encoder {
	return &encoder{what: what, version: 1, exact: what == snapshotFormat}
}

// admit chooses a version that has all the stages of d, or fails.
func (w *encoder) admit(d *Dataset) {
	for _, s := range d.all() {
		sig := s.stage.signature()
		switch w.version = max(w.version, sig.version); {
		case sig.op == opInterleave:
			w.err = errInterleave
		case sig.function && (w.what != checkpointFormat || !w.exact):
			w.err = errFunction
		}
	}
}

func (w *encoder) finish() ([]byte, error) {
	if w.err != nil {
		return nil, invalid("cannot write the %s: %w", w.what, w.err)
	}
	data := append(binary.AppendVarint(magic(w.what), w.version), w.data...)
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), nil
}

func (w *encoder) int(n int64) { w.data = binary.AppendVarint(w.data, n) }

func (w *encoder) bool(b bool) {
	if b {
		w.int(1)
	} else {
		w.int(0)
	}
}

func (w *encoder) bytes(b []byte) {
	w.int(int64(len(b)))
	w.data = append(w.data, b...)
}

// marshalled writes the result of another encoder.
func (w *encoder) marshalled(b []byte, err error) {
	if w.err == nil {
		w.err = err
	}
	w.bytes(b)
}

func (w *encoder) stream(s philox.Stream) { w.marshalled(s.MarshalBinary()) }
func (w *encoder) tensor(t tensor.Tensor) { w.marshalled(wire.Marshal(t)) }

// element writes an element of d.
func (w *encoder) element(d *Dataset, e Element) {
	if d.bare {
		w.int(e.n)
		return
	}
	for i := range e.Width() {
		w.tensor(e.Component(i))
	}
}

// A decoder reads one envelope, whose bytes are not trusted: the checksum only
// catches accidents. After the first error every method returns a zero value.
type decoder struct {
	what    string
	version int64
	exact   bool   // it holds what TensorFlow's checkpoints leave out
	data    []byte // what is left of the body
	err     error
}

func newDecoder(what string, data []byte) (*decoder, error) {
	rest, ok := bytes.CutPrefix(data, magic(what))
	if !ok || len(rest) < crc32.Size {
		return nil, status.Errorf(status.DataLoss, "the bytes are not a sluice %s", what)
	}
	r := &decoder{what: what, data: rest[:len(rest)-crc32.Size]}
	end := len(data) - crc32.Size
	if crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		r.fail("its checksum is wrong")
	}
	if r.version = r.int(); (r.version < 1 || r.version > latestVersion(what)) && r.err == nil {
		return nil, status.Errorf(status.Unimplemented, "the %s has version %d, and this sluice reads only versions 1 to %d", what, r.version, latestVersion(what))
	}
	r.exact = what == snapshotFormat || r.version == exactVersion
	return r, r.err
}

func (r *decoder) finish() error {
	if len(r.data) > 0 {
		r.fail("%d bytes are left over", len(r.data))
	}
	return r.err
}

func (r *decoder) fail(format string, args ...any) {
	r.stop(status.Errorf(status.DataLoss, "the %s is damaged: %s", r.what, fmt.Sprintf(format, args...)))
}

func (r *decoder) stop(err error) {
	if r.err == nil {
		r.err = err
	}
	r.data = nil
}

func (r *decoder) int() int64 {
	v, n := binary.Varint(r.data)
	if n <= 0 {
		r.fail("a number is cut off or too long")
		return 0
	}
	r.data = r.data[n:]
	return v
}

// count reads a number from 0 to limit.
func (r *decoder) count(limit int64) int64 {
	n := r.int()
	if n < 0 || n > limit {
		r.fail("the count %d is outside the limits of 0 and %d", n, limit)
		return 0
	}
	return n
}

func (r *decoder) bool() bool { return r.count(1) == 1 }

func (r *decoder) bytes() []byte {
	n := r.count(math.MaxInt64)
	if n > int64(len(r.data)) {
		r.fail("%d bytes are declared, but only %d are left", n, len(r.data))
		return nil
	}
	b := r.data[:n]
	r.data = r.data[n:]
	return b
}

func (r *decoder) stream() (s philox.Stream) {
	if err := s.UnmarshalBinary(r.bytes()); err != nil {
		r.fail("%v", err)
	}
	return s
}

func (r *decoder) tensor() tensor.Tensor {
	t, err := wire.Unmarshal(r.bytes(), 0) // the encoder writes every item
	if err != nil {
		r.fail("%v", err)
	}
	return t
}

// element reads an element of d. Its sizes may differ from those of d, since a
// checkpoint may come from a pipeline with another batch size.
func (r *decoder) element(d *Dataset) Element {
	if d.bare {
		return Number(r.int())
	}
	components := make([]tensor.Tensor, len(d.columns))
	for i, column := range d.columns {
		t := r.tensor()
		if rank := column.Shape.Rank(); t.DType() != column.DType || rank >= 0 && t.Rank() != rank {
			r.fail("an element holds %v%v in place of %v of rank %d", t.DType(), t.Shape(), column.DType, rank)
			break
		}
		components[i] = t
	}
	return Of(components)
}
