package model

import (
	"github.com/sluice/sluice/model/internal/chance"
	"github.com/sluice/sluice/model/internal/persistent"
)

// readShuffle is one read of a ShuffleDataset.
func (s *dataStep) readShuffle(it *iterator) (chance.Element, error) {
	list := &it.list
	if !it.started {
		it.started, it.input, list.capacity = true, s.open(it.of.input), it.of.size
	}

	// 1. Fill the list. An error keeps what has been read, and draws nothing.
	elements, err := s.readUpTo(it, list.capacity-list.length)
	if err == errTooMuchWork {
		return chance.Element{}, err // the call will have no effect
	}
	for _, e := range elements {
		list.append(e)
		if it.samples.unknown {
			list.arrivals = list.arrivals.Add(e)
		}
	}
	if err != nil {
		return chance.Element{}, err
	}

	// 2. If it is empty, report the end.
	if list.length == 0 {
		return endOfSequence()
	}

	// 3. Draw the result.
	position := it.samples.drawn
	j := it.samples.draw() % list.length
	e := list.at(j)

	// 4. Close the gap with item 0. The next read refills the list.
	list.put(j, list.at(0))
	list.removeFirst()

	if it.samples.unknown {
		return list.arrivals.Pick(e, it.samples.name, position, list.capacity), nil
	}
	return e, nil
}

// A shuffleList is the list that a Shuffle keeps, as a ring. Changing a copy
// leaves the original alone, and a place costs nothing until it is used.
type shuffleList struct {
	ring                    persistent.Table[int64, chance.Element]
	first, length, capacity int64
	arrivals                chance.Arrivals // kept only if the samples are unknown
}

func (l *shuffleList) at(j int64) chance.Element {
	e, _ := l.ring.Get((l.first + j) % l.capacity)
	return e
}

func (l *shuffleList) put(j int64, e chance.Element) {
	l.ring = l.ring.Set((l.first+j)%l.capacity, e, e.Fingerprint())
}

func (l *shuffleList) append(e chance.Element) {
	l.put(l.length, e)
	l.length++
}

func (l *shuffleList) removeFirst() {
	l.put(0, chance.Element{})
	l.first++
	l.length--
}

// fingerprint leaves out first and length, which follow from the places in use
// and the number of samples drawn.
func (l *shuffleList) fingerprint() persistent.Fingerprint {
	return l.ring.Fingerprint().Then(l.arrivals.Fingerprint())
}
