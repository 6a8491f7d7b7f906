(** The three buffer disciplines: where an element goes in, which one comes out,
    and where a dequeue puts back what it holds. A buffer is an array, written
    as a list. This file has definitions only; BufferFacts.v has the proofs. *)

From Coq Require Import Arith List NArith ZArith.
Import ListNotations.

(** Only a priority queue looks at [priority], and nothing looks at [tag]. *)
Record elem := Elem { tag : nat; priority : Z }.

(** A padding queue is [Fifo]. A shuffle's [sample i] is the random number for
    its take number [i]; the theorems hold for every such function. *)
Inductive discipline :=
| Fifo
| Shuffle (min_after_dequeue : nat) (sample : nat -> N)
| Priority.

(** * Arrays *)

Definition get (b : list elem) (i : nat) : elem := nth i b (Elem 0 0).

Fixpoint set (b : list elem) (i : nat) (x : elem) : list elem :=
  match b, i with
  | [], _ => []
  | _ :: b, 0 => x :: b
  | y :: b, S i => y :: set b i x
  end.

Definition swap b i j := set (set b i (get b j)) j (get b i).

(** Item [i] goes, and the last item fills the gap. *)
Definition remove_at b i := removelast (swap b i (length b - 1)).

(** * The binary heap of GNU's C++ library, which decides ties *)

Definition key b i : Z := priority (get b i).

(** Item [i] rises while its parent's priority is greater. *)
Fixpoint rise (fuel : nat) b i :=
  match fuel with
  | 0 => b
  | S fuel =>
      let parent := (i - 1) / 2 in
      if (key b i <? key b parent)%Z then rise fuel (swap b i parent) parent else b
  end.

(** The child with the smaller priority, and the right one on a tie. *)
Definition smaller_child b i :=
  if andb (2 * i + 2 <? length b) (key b (2 * i + 2) <=? key b (2 * i + 1))%Z
  then 2 * i + 2 else 2 * i + 1.

(** Item [i] sinks all the way to a leaf, and rises from there. *)
Fixpoint sink (fuel : nat) b i :=
  match fuel with
  | 0 => b
  | S fuel =>
      if 2 * i + 1 <? length b
      then sink fuel (swap b i (smaller_child b i)) (smaller_child b i)
      else rise i b i
  end.

(** * The disciplines *)

Definition put (k : discipline) (x : elem) (b : list elem) : list elem :=
  match k with
  | Priority => rise (length b) (b ++ [x]) (length b)
  | _ => b ++ [x]
  end.

(** Take number [t] from a buffer that is not empty: the element and the rest. *)
Definition take (k : discipline) (t : nat) (b : list elem) : elem * list elem :=
  match k with
  | Fifo => (get b 0, tl b)
  | Shuffle _ sample =>
      let i := N.to_nat (sample t mod N.of_nat (length b)) in (get b i, remove_at b i)
  | Priority => (get b 0, sink (length b - 1) (remove_at b 0) 0)
  end.

(** [held] is in the order taken. A priority queue never puts back. *)
Definition put_back (k : discipline) (held b : list elem) : list elem :=
  match k with
  | Fifo => held ++ b
  | _ => b ++ rev held
  end.
