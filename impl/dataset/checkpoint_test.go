package dataset_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"hash/crc32"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// The properties draw the same cases each time, unless these flags say otherwise.
func init() {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "1000")); err != nil {
		panic(err)
	}
}

// body and reseal let a test change stored bytes and get past their checksum.
func body(stored []byte) []byte { return slices.Clone(stored[:len(stored)-crc32.Size]) }

func reseal(body []byte) []byte {
	return binary.LittleEndian.AppendUint32(body, crc32.ChecksumIEEE(body))
}

func mixedRows() *dataset.Dataset {
	some := tensor.Some(tensor.Vector[int8](-1, 2))
	return dataset.Slices(
		tensor.Vector("a", "", "\xff", "d", "e"),
		must(tensor.New(tensor.Shape{5, 1}, []float32{0.5, 1, 2, 3, 4})),
		tensor.Vector(some, tensor.Optional{}, some, some, some),
	)
}

// drawPipeline returns a function that builds the same pipeline each time, with
// seed generators of its own.
//
// It avoids the two things that TensorFlow's checkpoints leave out, which
// TestWhatTensorFlowsCheckpointLeavesOut shows.
func drawPipeline(t *rapid.T) func() *dataset.Dataset { return drawStages(t, tensorFlowKeeps) }

// How many kinds of stage there are of each sort. Each sort includes those before it.
const (
	tensorFlowKeeps = 6 // TensorFlow's checkpoints can hold them whole
	storable        = 12
	withFunctions   = 14
)

// lastByte stands for an element, whatever its components are.
func lastByte(e dataset.Element) byte {
	text := strings.TrimRight(e.String(), `])}"`)
	return text[len(text)-1]
}

// drawStages draws them last first, so that each knows what follows it.
func drawStages(t *rapid.T, kinds int64) func() *dataset.Dataset {
	checkpointable := kinds == tensorFlowKeeps
	number := func(from, to int64) int64 { return rapid.Int64Range(from, to).Draw(t, "number") }
	var (
		steps            []func(*dataset.Dataset) *dataset.Dataset
		repeated, hidden bool // the next stage drawn is reopened; through one that may drop it
		endless, batched bool // it is followed by Repeat(-1); by Batch and then that
	)
	for range number(0, 5) {
		count := rapid.SampledFrom([]int64{2, 3, 1, 5, -1, 0}).Draw(t, "count")
		shuffle := buffer(rapid.SampledFrom([]int64{3, 1, 30, dataset.WholeInput}).Draw(t, "buffer"))
		shuffle.SameEachIteration = number(0, 3) == 3 || hidden
		batch := dataset.BatchConfig{Size: number(1, 3), DropRemainder: number(0, 1) == 1 || batched}
		hidden = repeated

		var step func(*dataset.Dataset) *dataset.Dataset
		switch number(0, kinds-1) {
		case 12:
			step = func(d *dataset.Dataset) *dataset.Dataset {
				return d.Map(dataset.MapConfig{Types: []tensor.DType{tensor.String}}, func(e dataset.Element) ([]tensor.Tensor, error) {
					if lastByte(e) == '7' {
						return nil, errors.New("unlucky")
					}
					return []tensor.Tensor{tensor.Scalar(e.String())}, nil
				})
			}
		case 13:
			step = func(d *dataset.Dataset) *dataset.Dataset {
				return d.Take(40).Filter(func(e dataset.Element) (bool, error) { return lastByte(e)%3 != 0, nil })
			}
		case 6:
			step = func(d *dataset.Dataset) *dataset.Dataset { return d.Cache() }
		case 7:
			step = func(d *dataset.Dataset) *dataset.Dataset { return d.Shard(batch.Size, batch.Size-1) }
		case 8:
			step = func(d *dataset.Dataset) *dataset.Dataset { return d.Batch(batch).Take(20).Unbatch() }
		case 9:
			step = func(d *dataset.Dataset) *dataset.Dataset { return dataset.Zip(d, upTo(99), d.Skip(1)) }
		case 10:
			step = func(d *dataset.Dataset) *dataset.Dataset { return d.Take(4).Concatenate(d) }
		case 11:
			step = func(d *dataset.Dataset) *dataset.Dataset {
				return dataset.Choose(dataset.ChooseConfig{StopOnEmpty: batch.DropRemainder}, upTo(2).ShuffleAndRepeat(shuffle, 9), d.Take(2), d)
			}
		case 0:
			step = func(d *dataset.Dataset) *dataset.Dataset { return d.Shuffle(shuffle) }
		case 1:
			step = func(d *dataset.Dataset) *dataset.Dataset { return d.Repeat(count) }
			repeated, endless = true, endless || count < 0
		case 2:
			step = func(d *dataset.Dataset) *dataset.Dataset { return d.ShuffleAndRepeat(shuffle, count|1) }
			repeated, hidden = true, true
		case 3:
			step = func(d *dataset.Dataset) *dataset.Dataset { return d.Batch(batch) }
			batched = endless
		case 4:
			step = func(d *dataset.Dataset) *dataset.Dataset { return d.Take(3 * count) }
		case 5:
			step = func(d *dataset.Dataset) *dataset.Dataset { return d.Skip(count) }
		}
		// After a filter, only reading shows that a buffer of the whole input cannot be held.
		if unbounded := step; kinds == withFunctions && shuffle.BufferSize == dataset.WholeInput {
			step = func(d *dataset.Dataset) *dataset.Dataset { return unbounded(d.Take(40)) }
		}
		hidden, batched = hidden && checkpointable, batched && checkpointable
		steps = append(steps, step)
	}
	source, start, rerandomize := number(0, 2), number(-3, 20), number(0, 3) < 3 && !hidden
	return func() *dataset.Dataset {
		d := []*dataset.Dataset{dataset.Range(start, -3, -2), random(rerandomize), mixedRows()}[source]
		for _, step := range slices.Backward(steps) {
			d = step(d)
		}
		return d
	}
}

func TestWhatTensorFlowsCheckpointLeavesOut(t *testing.T) {
	continued := func(build func() *dataset.Dataset) (original, restored string) {
		it, other := must(build().Iterator()), must(build().Iterator())
		read(it, 1)
		if err := other.Restore(must(it.SaveAsTensorFlow())); err != nil {
			t.Fatal(err)
		}
		return read(it, 1)[0], read(other, 1)[0]
	}

	// The batch has dropped its input, so the generator behind it is not stored.
	// The new iterator opens that input once and the restore twice more, so the
	// next epoch has the fourth pair.
	epochs := func() *dataset.Dataset { return random(true).Take(1).Batch(batches(2)).Repeat(4) }
	want := read(must(epochs().Iterator()), 4)
	if original, restored := continued(epochs); original != want[1] || restored != want[3] {
		t.Errorf("got %s and, restored, %s; want %s and %s", original, restored, want[1], want[3])
	}

	// An endless repeat forgets that its input has given only an error.
	ragged := func() *dataset.Dataset { return upTo(3).Batch(batches(2)).Batch(batches(2)).Repeat(-1) }
	if original, restored := continued(ragged); original != "OUT_OF_RANGE" || restored != "INVALID_ARGUMENT" {
		t.Errorf("got %s and, restored, %s; want OUT_OF_RANGE and INVALID_ARGUMENT", original, restored)
	}
}

func TestTensorFlowsCheckpointContinuesWhatItHoldsWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		build := drawPipeline(t)
		it := must(build().Iterator())
		cut := rapid.IntRange(0, 25).Draw(t, "cut")
		before := read(it, cut)
		checkpoint := must(it.SaveAsTensorFlow())
		want := read(it, 25)
		if whole := read(must(build().Iterator()), cut+25); !slices.Equal(whole, slices.Concat(before, want)) {
			t.Fatalf("%v: saving changed the sequence", build())
		}

		restored := must(must(dataset.Unmarshal(must(build().Marshal()))).Iterator())
		if err := restored.Restore(checkpoint); err != nil {
			t.Fatal(err)
		}
		if again := must(restored.SaveAsTensorFlow()); !bytes.Equal(again, checkpoint) {
			t.Fatalf("%v: the restored iterator saves %q, want %q", build(), again, checkpoint)
		}
		if diff := cmp.Diff(want, read(restored, 25)); diff != "" {
			t.Fatalf("%v after %v (-want +got):\n%s", build(), before, diff)
		}
	})
}

func TestADamagedCheckpointChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		build := drawStages(t, withFunctions)
		source := must(build().Iterator())
		read(source, rapid.IntRange(0, 20).Draw(t, "cut"))
		checkpoint := must(source.Save())
		at := rapid.IntRange(0, len(checkpoint)-crc32.Size-1).Draw(t, "at")
		flipped := slices.Clone(checkpoint)
		flipped[at] ^= rapid.ByteMin(1).Draw(t, "bits")

		// The twin is left alone, so any change shows as a difference.
		d, twin := build(), build()
		it, twinIt := must(d.Iterator()), must(twin.Iterator())
		read(it, 3)
		read(twinIt, 3)
		for _, damaged := range [][]byte{flipped, checkpoint[:at], reseal(body(checkpoint)[:at]), reseal(append(body(checkpoint), 0))} {
			if err := it.Restore(damaged); !errors.Is(err, status.DataLoss) {
				t.Fatalf("Restore(%q) = %v, want DATA_LOSS", damaged, err)
			}
		}
		got := slices.Concat(read(it, 10), read(must(d.Iterator()), 10))
		want := slices.Concat(read(twinIt, 10), read(must(twin.Iterator()), 10))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%v (-want +got):\n%s", d, diff)
		}
	})
}

func TestCheckpointsMoveOnlyWithinOneStructure(t *testing.T) {
	rows := func(t tensor.Tensor) *dataset.Dataset { return dataset.Slices(t) }
	for name, c := range map[string]struct {
		from, to *dataset.Dataset
		want     string // after two reads of from; empty for NOT_FOUND
	}{
		"another source":      {from: upTo(9), to: random(true)},
		"another stage":       {from: upTo(9), to: upTo(9).Take(5)},
		"another buffer size": {from: upTo(9).Shuffle(buffer(3)), to: upTo(9).Shuffle(buffer(4))},
		"an endless repeat":   {from: upTo(9).Repeat(2), to: upTo(9).Repeat(-1)},
		"an empty take":       {from: upTo(9).Take(5), to: upTo(9).Take(0)},
		"another dtype":       {from: rows(tensor.Vector[int64](1, 2, 3)), to: rows(tensor.Vector[int32](1, 2, 3))},
		"another step":        {upTo(9), dataset.Range(0, 9, 5), "2 7"},
		"a shorter take":      {upTo(9).Take(5), upTo(9).Take(1), "OUT_OF_RANGE OUT_OF_RANGE"},
		"a longer skip":       {upTo(9).Skip(1), upTo(9).Skip(3), "5 6"},
		"other rows":          {rows(tensor.Vector[int64](1, 2)), rows(tensor.Vector[int64](7, 8, 9)), "9 OUT_OF_RANGE"},
	} {
		from, to := must(c.from.Iterator()), must(c.to.Iterator())
		read(from, 2)
		before := must(to.Save())
		err := to.Restore(must(from.Save()))
		if c.want == "" {
			if !errors.Is(err, status.NotFound) || !bytes.Equal(must(to.Save()), before) {
				t.Errorf("%s: got %v, want NOT_FOUND and no change", name, err)
			}
		} else if got := strings.Join(read(to, 2), " "); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestAFarPositionRestores(t *testing.T) {
	far := func() *dataset.Iterator { return must(random(false).Skip(1 << 60).Iterator()) }
	it, restored := far(), far()
	read(it, 1)
	if err := restored.Restore(must(it.Save())); err != nil {
		t.Fatal(err)
	}
	if got, want := read(restored, 5), read(must(random(false).Skip(1<<60+1).Iterator()), 5); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBadDefinitionsAreRefused(t *testing.T) {
	// Numbers are zigzag varints, so \x02 is 1.
	definition := func(rest string) []byte { return reseal([]byte("sluice dataset\n" + rest)) }
	const hugeTensor = "\x1a\x08\x09\x12\x09\x12\x07\x08\x80\x80\x80\x80\x84\x00" // int64[2^30], with no items
	for want, c := range map[string]struct {
		data []byte
		code status.Code
	}{
		"not a sluice dataset": {must(must(upTo(1).Iterator()).Save()), status.DataLoss},
		"has version 3":        {definition("\x06"), status.Unimplemented},
		"no source":            {definition("\x02\x00"), status.DataLoss},
		"limits of 0 and 1000": {definition("\x02\xd2\x0f"), status.DataLoss},
		`unknown stage "Map"`:  {definition("\x02\x02\x06Map"), status.DataLoss},
		"out of place":         {definition("\x02\x02\x08Take\x02"), status.DataLoss},
		"not resolved":         {definition("\x02\x02\x0cRandom\x00\x00\x00"), status.DataLoss},
		"step must be":         {definition("\x02\x02\x0aRange\x00\x00\x00"), status.DataLoss},
		"holds 0 of its":       {definition("\x02\x02\x16TensorSlice\x02" + hugeTensor), status.DataLoss},
	} {
		if _, err := dataset.Unmarshal(c.data); !errors.Is(err, c.code) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %v with %q", err, c.code, want)
		}
	}
}

// The files in testdata/v1 were written by the first release, in another
// process. They are never written again: whatever changes, they must open.
// Between them they hold every kind of stage and of element.
func TestVersion1StillOpens(t *testing.T) { checkStillOpens(t, "testdata/v1/", version1()) }

func checkStillOpens(t *testing.T, folder string, fixtures map[string]fixture) {
	for name, c := range fixtures {
		file := func(suffix string) []byte { return must(os.ReadFile(folder + name + suffix)) }
		stored := must(dataset.Unmarshal(file(".dataset")))
		want := read(must(c.dataset.Iterator()), c.cut+20)
		it := must(stored.Iterator())
		if diff := cmp.Diff(want, read(it, c.cut+20)); diff != "" {
			t.Errorf("%s.dataset (-want +got):\n%s", name, diff)
		}
		if err := it.Restore(file(".checkpoint")); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want[c.cut:], read(it, 20)); diff != "" {
			t.Errorf("%s.checkpoint (-want +got):\n%s", name, diff)
		}
	}
}

type fixture struct {
	dataset *dataset.Dataset
	cut     int // reads before the checkpoint
}

func version1() map[string]fixture {
	return map[string]fixture{
		"random": {random(true).Take(4).Repeat(-1).Skip(2), 7},
		"range":  {dataset.Range(20, -5, -3).Shuffle(buffer(4)).Repeat(9).Batch(batches(2)).Shuffle(buffer(3)), 5},
		"slices": {mixedRows().ShuffleAndRepeat(buffer(8), 6), 7},
	}
}

func TestARangeThatOverflowedStaysEndedAfterARestore(t *testing.T) {
	it := must(dataset.Range(math.MaxInt64-1, math.MaxInt64, 2).Iterator())
	read(it, 1)
	if err := it.Restore(must(it.Save())); err != nil {
		t.Fatal(err)
	}
	if got := read(it, 1)[0]; got != "OUT_OF_RANGE" {
		t.Errorf("got %s, want OUT_OF_RANGE", got)
	}
}
