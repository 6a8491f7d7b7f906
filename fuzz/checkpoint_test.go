package fuzz_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/impl/pipeline"
	"github.com/sluice/sluice/spec/status"
)

// Between them these have every kind of stage and of buffered element.
var checkpointedPipelines = []string{
	"random(1, True)",
	"range(9).shuffle(4, 1).repeat(3)",
	"range(20, 0, -3).shuffle(-2, 1).repeat().skip(2).take(40)",
	"random(1, True).take(5).batch(2).repeat().shuffle(3, 2).batch(2)",
	"from_tensor_slices((['a', 'b', 'c'], [[1.5], [2], [3]])).skip(1).repeat(4).shuffle(3, 1).batch(2, True)",
	"range(3).take(0).shuffle(2, 1).repeat()",
	"Dataset.zip(range(9).shuffle(4, 1).shard(2, 1), range(9).batch(2).unbatch()).cache().repeat(2)",
	"Dataset.choose_from_datasets([range(2).concatenate(range(3)), random(1)], range(2).repeat(9))",
}

func checkpointedPipeline(t testing.TB, which uint8) *dataset.Dataset {
	p, err := pipeline.Parse(checkpointedPipelines[int(which)%len(checkpointedPipelines)], pipeline.Config{})
	if err != nil {
		t.Fatal(err)
	}
	return p.Dataset
}

// The fuzzer works on stored bytes without their checksum, which it could not guess.
func withoutChecksum(stored []byte) []byte { return stored[:len(stored)-crc32.Size] }

func withChecksum(body []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clone(body), crc32.ChecksumIEEE(body))
}

// oneSpell is a context that lets a read begin, and has ended when it next
// asks. That bounds the read by work, where a deadline would depend on the clock.
type oneSpell struct {
	context.Context
	begun bool
}

func (c *oneSpell) Err() error {
	if c.begun {
		return context.Canceled
	}
	c.begun = true
	return nil
}

func openIterator(t testing.TB, d *dataset.Dataset) *dataset.Iterator {
	it, err := d.Iterator()
	if err != nil {
		t.Fatal(err)
	}
	return it
}

func saveIterator(t testing.TB, it *dataset.Iterator) []byte {
	checkpoint, err := it.Save()
	if err != nil {
		t.Fatal(err)
	}
	return checkpoint
}

// readElements reads up to n times, and stops early at a very long read.
func readElements(t testing.TB, it *dataset.Iterator, n int) (outcomes []string) {
	for range n {
		e, err := it.Next(&oneSpell{Context: t.Context()})
		switch code := status.CodeOf(err); code {
		case status.OK:
			outcomes = append(outcomes, e.String())
		case status.OutOfRange, status.InvalidArgument, status.ResourceExhausted:
			outcomes = append(outcomes, code.String())
		case status.Cancelled:
			return outcomes
		default:
			t.Fatalf("a read failed with %v: %v", code, err)
		}
	}
	return outcomes
}

// FuzzCheckpoint checks that any bytes are either refused with no effect, or
// leave an iterator that can be read, and saved and restored at every step.
func FuzzCheckpoint(f *testing.F) {
	for which := range uint8(len(checkpointedPipelines)) {
		it := openIterator(f, checkpointedPipeline(f, which))
		for range 4 {
			f.Add(which, withoutChecksum(saveIterator(f, it)))
			readElements(f, it, 2)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		it, twin := openIterator(t, checkpointedPipeline(t, which)), openIterator(t, checkpointedPipeline(t, which))
		readElements(t, it, 1)
		readElements(t, twin, 1)
		switch err := it.Restore(withChecksum(body)); status.CodeOf(err) {
		case status.OK:
			for range 6 {
				checkpoint := saveIterator(t, it)
				if err := twin.Restore(checkpoint); err != nil || !bytes.Equal(saveIterator(t, twin), checkpoint) {
					t.Fatalf("the iterator's own checkpoint does not round trip: %v", err)
				}
				readElements(t, it, 1)
			}
		case status.DataLoss, status.NotFound, status.Unimplemented:
			if got, want := readElements(t, it, 8), readElements(t, twin, 8); !slices.Equal(got, want) {
				t.Fatalf("after the refusal (%v) the iterator gives %v, want %v", err, got, want)
			}
		default:
			t.Fatalf("the restore failed with %v: %v", status.CodeOf(err), err)
		}
	})
}

// FuzzDefinition checks that any bytes are either refused, or give a dataset
// that can be stored again.
func FuzzDefinition(f *testing.F) {
	for which := range uint8(len(checkpointedPipelines)) {
		definition, err := checkpointedPipeline(f, which).Marshal()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(withoutChecksum(definition))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		switch d, err := dataset.Unmarshal(withChecksum(body)); status.CodeOf(err) {
		case status.OK:
			checkRebuilds(t, d)
		case status.DataLoss, status.Unimplemented:
		default:
			t.Fatalf("got %v: %v", status.CodeOf(err), err)
		}
	})
}

// checkRebuilds checks that the definition of a new dataset gives its elements.
func checkRebuilds(t *testing.T, d *dataset.Dataset) {
	definition, err := d.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	rebuilt, err := dataset.Unmarshal(definition)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := readElements(t, openIterator(t, rebuilt), 8), readElements(t, openIterator(t, d), 8); !slices.Equal(got, want) {
		t.Fatalf("%v, rebuilt, gives %.200v, want %.200v", d, got, want)
	}
}
