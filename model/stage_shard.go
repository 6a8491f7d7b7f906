package model

import (
	"fmt"

	"github.com/sluice/sluice/spec"
)

// shardStage gives the elements whose position is index, modulo shards. Its
// position is that of the next input element.
type shardStage struct {
	plain
	shards, index int64
}

func init() {
	stageOf[spec.ShardDataset] = func(c spec.Call) stage { return shardStage{shards: c.Attrs.NumShards, index: c.Attrs.Index} }
}

func (shardStage) rule() string {
	return "gives the elements whose position is index, modulo num_shards"
}

func (h shardStage) outline(inputs []outline) (outline, error) {
	switch in := inputs[0]; {
	case h.shards <= 0:
		return in, badArgument("Number of shards must be greater than zero (currently num_shards = %d).", h.shards)
	case h.index < 0 || h.index >= h.shards:
		return in, badArgument("Index must be between 0 and %d (currently index = %d).", h.shards-1, h.index)
	case !in.counted():
		return in, nil
	case h.index < in.cardinality%h.shards:
		return in.withCardinality(in.cardinality/h.shards + 1), nil
	default:
		return in.withCardinality(in.cardinality / h.shards), nil
	}
}

func (h shardStage) read(s *dataStep, it *Iterator) (Value, error) {
	gap := (h.index - it.Position) % h.shards
	if gap < 0 {
		gap += h.shards
	}
	// After an error the whole gap is discarded again.
	if err := s.discard(it, gap); err != nil {
		return Value{}, err
	}
	it.Position += gap
	e, err := s.readInput(it, 0)
	if err == nil {
		it.Position++
	}
	return e, err
}

func (h shardStage) describe(it *Iterator) string {
	return fmt.Sprintf("shard(%d, %d) at %d", h.shards, h.index, it.Position)
}
