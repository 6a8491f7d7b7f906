package history

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read yields the histories in r one by one, each of them well-formed. It stops
// at the first error, an [*Error] that names file. Input with no history in it
// is an error.
func Read(r io.Reader, file string) iter.Seq2[*History, error] {
	return func(yield func(*History, error) bool) {
		var h *History
		for e, err := range Scan(r, file) {
			switch {
			case err != nil:
				yield(nil, err)
				return
			case e.Kind != Begin:
				h.Events = append(h.Events, e.kept())
			case h != nil && !yield(h, nil):
				return
			default:
				h = &History{Header: *e.Header}
			}
		}
		yield(h, nil)
	}
}

// Scan yields the events that [Read] would gather, with the same errors, for a
// caller that keeps them in a form of its own. Each history starts with a begin
// event, even if the file has none. An event and its Call are overwritten once the
// loop goes on, but not the slices in them.
func Scan(r io.Reader, file string) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		var calls *ledger
		for e, err := range readEvents(r, file, 1<<18) {
			switch {
			case err != nil:
				yield(nil, explainObjectLine(err, calls))
				return
			case e.Kind == Begin:
				calls = newLedger(*e.Header)
			case calls == nil:
				if calls = newLedger(Header{}); !yield(&Event{Kind: Begin, Header: new(Header)}, nil) {
					return
				}
				fallthrough
			default:
				e.OfObject = e.OfObject || e.Kind == Return && calls.object // one with no outputs does not show it
				if err := calls.add(e); err != nil {
					yield(nil, &Error{File: file, Line: e.Line, Err: err})
					return
				}
			}
			if !yield(e, nil) {
				return
			}
		}
		if calls == nil {
			yield(nil, &Error{File: file, Err: errors.New("there is no history in it")})
		}
	}
}

// kept returns a copy of e that the reader will not overwrite.
func (e Event) kept() Event {
	if e.Call != nil {
		e.Call = new(*e.Call)
	}
	return e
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
func ReadEvents(r io.Reader, file string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for e, err := range readEvents(r, file, 0) {
			if err != nil {
				yield(Event{}, err)
			} else if !yield(e.kept(), nil) {
				return
			}
		}
	}
}

// readEvents is ReadEvents, except that it overwrites its events, and that within a
// long history it may hold back up to readAhead bytes of lines, to decode them in parallel.
func readEvents(r io.Reader, file string, readAhead int) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		text, err := openText(r)
		if err != nil {
			yield(nil, &Error{File: file, Line: 1, Err: err})
			return
		}
		var b batch
		begun := 0 // the line of the last begin
		for number := 1; err == nil; number++ {
			err = b.read(text, number)
			if err == nil && len(b.text) < min(readAhead, 16*(number-begun)) {
				continue
			}
			lines := b.decode()
			for i := range lines {
				l := &lines[i]
				if l.err != nil {
					yield(nil, &Error{File: file, Line: l.number, Err: l.err})
					return
				}
				if l.event.Kind == Begin {
					begun = l.number
				}
				if !yield(&l.event, nil) {
					return
				}
			}
			if err != nil && err != io.EOF {
				yield(nil, &Error{File: file, Line: number, Err: err})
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
			return errNil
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
