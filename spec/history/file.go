package history

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"iter"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read yields the histories in r one by one, each of them well-formed. It stops
// at the first error, an [*Error] that names file. Input with no history in it
// is an error.
func Read(r io.Reader, file string) iter.Seq2[*History, error] {
	return func(yield func(*History, error) bool) {
		var h *History
		var calls *ledger
		size, source := sizeOf(r), &counter{r: r}
		var begun int64 // how much had been read when h began
		for e, err := range readEvents(source, file, 1<<20) {
			if err != nil {
				yield(nil, explainObjectLine(err, h))
				return
			}
			if e.Kind == Begin && h != nil && !yield(h.trimmed(), nil) {
				return
			}
			if e.Kind == Begin || h == nil {
				h, calls, begun = new(History), newLedger(), source.n
			}
			if e.Kind == Begin {
				h.Header, calls.object = *e.Header, e.Header.Object != ""
				continue
			}
			e.OfObject = e.OfObject || e.Kind == Return && calls.object // one with no outputs does not show it
			if err := calls.add(&e); err != nil {
				yield(nil, &Error{File: file, Line: e.Line, Err: err})
				return
			}
			if n := len(h.Events); n == cap(h.Events) {
				h.Events = slices.Grow(h.Events, eventsToCome(n, source.n-begun, size-source.n))
			}
			h.Events = append(h.Events, e)
		}
		if h == nil {
			yield(nil, &Error{File: file, Err: errors.New("there is no history in it")})
			return
		}
		yield(h.trimmed(), nil)
	}
}

// sizeOf returns the size of a file or a buffer, or 0.
func sizeOf(r io.Reader) int64 {
	switch r := r.(type) {
	case fs.File:
		if info, err := r.Stat(); err == nil {
			return info.Size()
		}
	case interface{ Len() int }:
		return int64(r.Len())
	}
	return 0
}

// eventsToCome guesses how many events follow the n that took the given bytes. Each
// time that a long history outgrows its room, it is in memory twice.
func eventsToCome(n int, read, unread int64) int {
	const long = 1 << 15
	if n < long || read <= 0 || unread <= 0 {
		return n
	}
	return int(float64(n) * min(8, 0.25+float64(unread)/float64(read)))
}

// trimmed gives up the room that too high a guess has left in h.
func (h *History) trimmed() *History {
	if cap(h.Events) > 3*len(h.Events) {
		h.Events = slices.Clone(h.Events)
	}
	return h
}

// ReadAll returns all that [Read] yields.
func ReadAll(r io.Reader, file string) ([]*History, error) {
	var all []*History
	for h, err := range Read(r, file) {
		if err != nil {
			return nil, err
		}
		all = append(all, h)
	}
	return all, nil
}

// ReadEvents yields each event in r as soon as its line is complete, begin
// events included, without checking how they fit together. That suits a pipe.
// It stops at the first error, an [*Error] that names file.
func ReadEvents(r io.Reader, file string) iter.Seq2[Event, error] { return readEvents(r, file, 0) }

// readEvents is ReadEvents, except that within a long history it may hold back
// up to readAhead bytes of lines, to decode them in parallel.
func readEvents(r io.Reader, file string, readAhead int) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		text, err := openText(r)
		if err != nil {
			yield(Event{}, &Error{File: file, Line: 1, Err: err})
			return
		}
		var b batch
		begun := 0 // the line of the last begin
		for number := 1; err == nil; number++ {
			err = b.read(text, number)
			if err == nil && len(b.text) < min(readAhead, 16*(number-begun)) {
				continue
			}
			for _, l := range b.decode() {
				if l.err != nil {
					yield(Event{}, &Error{File: file, Line: l.number, Err: l.err})
					return
				}
				if l.event.Kind == Begin {
					begun = l.number
				}
				if !yield(l.event, nil) {
					return
				}
			}
			if err != nil && err != io.EOF {
				yield(Event{}, &Error{File: file, Line: number, Err: err})
			}
		}
	}
}

// openText undoes gzip, if r starts with its magic number, and UTF-16.
func openText(r io.Reader) (*bufio.Reader, error) {
	packed := &counter{r: r}
	buffered := bufio.NewReader(packed)
	r = buffered
	if magic, err := buffered.Peek(2); err != nil && err != io.EOF {
		return nil, err
	} else if string(magic) == "\x1f\x8b" {
		z, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, gzipError(err)
		}
		r = expansionGuard{packed: packed, unpacked: &counter{r: z}}
	}
	return bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 64<<10), nil
}

// Write writes the histories to w in the oldest format that holds each, uncompressed.
func Write(w io.Writer, histories ...*History) error {
	out := bufio.NewWriter(w)
	for _, h := range histories {
		if h == nil {
			return errors.New("the history is nil")
		}
		format := h.format()
		if err := writeEvent(out, Event{Kind: Begin, Header: &h.Header}, format); err != nil {
			return err
		}
		for _, e := range h.Events {
			if err := writeEvent(out, e, format); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

func writeEvent(w io.Writer, e Event, format int64) error {
	line, err := e.marshal(format)
	if err != nil {
		return err
	}
	_, err = w.Write(append(line, '\n'))
	return err
}
