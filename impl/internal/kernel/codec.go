package kernel

import (
	"bytes"
	"cmp"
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

// A codec writes one envelope, or reads one. A format is therefore spelt out once, for
// both directions. Each method takes the value to write, which a reader ignores, and
// returns the value that was written or read:
//
//	s.taken = k.natural(s.taken)
//
// A reader does not trust the bytes: the checksum only catches accidents. After its first
// error it reads zero values. finish and seal report that error.
type codec struct {
	what    string
	version int64
	reading bool
	exact   bool   // it holds what TensorFlow's checkpoints leave out
	data    []byte // the body so far, or what is left of it to read
	err     error
}

// newWriter chooses a version that has all the stages of d. If d cannot be stored,
// the writer starts with an error.
func newWriter(what string, exact bool, d *Dataset) *codec {
	k := &codec{what: what, version: 1, exact: exact}
	if exact && what == checkpointFormat {
		k.version = exactVersion
	}
	for _, s := range d.all() {
		sig := s.stage.signature()
		switch k.version = max(k.version, sig.version); {
		case sig.op == opInterleave:
			k.err = errInterleave
		case sig.function && k.version != exactVersion:
			k.err = errFunction
		}
	}
	return k
}

// seal returns the envelope that a writer has filled.
func (k *codec) seal() ([]byte, error) {
	if k.err != nil {
		return nil, invalid("cannot write the %s: %w", k.what, k.err)
	}
	data := append(binary.AppendVarint(magic(k.what), k.version), k.data...)
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), nil
}

func newReader(what string, data []byte) (*codec, error) {
	rest, ok := bytes.CutPrefix(data, magic(what))
	if !ok || len(rest) < crc32.Size {
		return nil, status.Errorf(status.DataLoss, "the bytes are not a sluice %s", what)
	}
	k := &codec{what: what, reading: true, data: rest[:len(rest)-crc32.Size]}
	end := len(data) - crc32.Size
	if crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		k.fail("its checksum is wrong")
	}
	if k.version = k.int(0); (k.version < 1 || k.version > latestVersion(what)) && k.err == nil {
		return nil, status.Errorf(status.Unimplemented, "the %s has version %d, and this sluice reads only versions 1 to %d", what, k.version, latestVersion(what))
	}
	k.exact = what == snapshotFormat || k.version == exactVersion
	return k, k.err
}

// finish checks that a reader has read the whole body, and returns its error.
func (k *codec) finish() error {
	if len(k.data) > 0 {
		k.fail("%d bytes are left over", len(k.data))
	}
	return k.err
}

// fail refuses what is being read as damaged.
func (k *codec) fail(format string, args ...any) {
	k.refuse(status.Errorf(status.DataLoss, "the %s is damaged: %s", k.what, fmt.Sprintf(format, args...)))
}

// refuse stops a reader. It does nothing to a writer, which writes the state as it is.
func (k *codec) refuse(err error) {
	if k.reading {
		k.err, k.data = cmp.Or(k.err, err), nil
	}
}

func (k *codec) int(n int64) int64 {
	if !k.reading {
		k.data = binary.AppendVarint(k.data, n)
		return n
	}
	n, size := binary.Varint(k.data)
	if size <= 0 {
		k.fail("a number is cut off or too long")
		return 0
	}
	k.data = k.data[size:]
	return n
}

// count is for a number that must be from 0 to limit when it is read.
func (k *codec) count(n, limit int64) int64 {
	if n = k.int(n); k.reading && (n < 0 || n > limit) {
		k.fail("the count %d is outside the limits of 0 and %d", n, limit)
		return 0
	}
	return n
}

// natural is for a number that must not be negative.
func (k *codec) natural(n int64) int64 { return k.count(n, math.MaxInt64) }

func (k *codec) bool(b bool) bool { return k.count(Bit(b), 1) == 1 }

// Bit returns 1 for true and 0 for false.
func Bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func (k *codec) bytes(b []byte) []byte {
	switch n := k.natural(int64(len(b))); {
	case !k.reading:
		k.data = append(k.data, b...)
	case n > int64(len(k.data)):
		k.fail("%d bytes are declared, but only %d are left", n, len(k.data))
		return nil
	default:
		b, k.data = k.data[:n], k.data[n:]
	}
	return b
}

// nested is for a value that is stored as bytes in a format of its own.
func nested[T any](k *codec, value T, marshal func(T) ([]byte, error), unmarshal func([]byte) (T, error)) T {
	if !k.reading {
		b, err := marshal(value)
		k.err = cmp.Or(k.err, err)
		k.bytes(b)
		return value
	}
	value, err := unmarshal(k.bytes(nil))
	if err != nil {
		k.fail("%v", err)
	}
	return value
}

func (k *codec) stream(s philox.Stream) philox.Stream {
	return nested(k, s, philox.Stream.MarshalBinary, func(b []byte) (read philox.Stream, err error) {
		err = read.UnmarshalBinary(b)
		return read, err
	})
}

// tensor fills in no items when it reads, because every one is written.
func (k *codec) tensor(t tensor.Tensor) tensor.Tensor {
	return nested(k, t, wire.Marshal, func(b []byte) (tensor.Tensor, error) { return wire.Unmarshal(b, 0) })
}

// list is for a count, of at most limit, and that many items. A reader appends to items.
func list[T any](k *codec, items []T, limit int64, each func(i int, item T) T) []T {
	n := k.count(int64(len(items)), limit)
	for i := 0; int64(i) < n && k.err == nil; i++ {
		if k.reading {
			items = append(items, each(i, *new(T)))
		} else {
			each(i, items[i])
		}
	}
	return items
}

// element is for an element of d. The sizes of one that is read may differ from those
// of d, since a checkpoint may come from a pipeline with another batch size.
func (k *codec) element(d *Dataset, e Element) Element {
	if d.bare {
		return Number(k.int(e.n))
	}
	if !k.reading {
		for i := range e.Width() {
			k.tensor(e.Component(i))
		}
		return e
	}
	components := make([]tensor.Tensor, len(d.columns))
	for i, column := range d.columns {
		t := k.tensor(tensor.Tensor{})
		if rank := column.Shape.Rank(); t.DType() != column.DType || rank >= 0 && t.Rank() != rank {
			k.fail("an element holds %v%v in place of %v of rank %d", t.DType(), t.Shape(), column.DType, rank)
			break
		}
		components[i] = t
	}
	return Of(components)
}
