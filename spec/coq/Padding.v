(** How a padding queue stacks one component of a batch. It reads beside [batchShape]
    and [pad] in model/queue_batch.go. Definitions only.

    Every item is an integer, and there is no limit on the amount of padding. *)

From Coq Require Import Arith Bool List ZArith.
Import ListNotations.

(** A tensor as Go holds it: its sizes, and its items in row-major order. *)
Record dense := Dense { dims : list nat; items : list Z }.

Definition volume sizes := fold_right Nat.mul 1 sizes.

(** The items of row [i], where rows have the given sizes. *)
Definition row (sizes : list nat) (all : list Z) i := firstn (volume sizes) (skipn (i * volume sizes) all).

(** Lays out the items of a tensor of the sizes [from] as one of the sizes [to]. *)
Fixpoint pad (to from : list nat) (all : list Z) : list Z :=
  let in_one_run := all ++ repeat 0%Z (volume to - length all) in
  match to, from with
  | size :: row_to, rows :: row_from =>
      if (length all =? volume to) || (length all =? 0) || (length to =? 1) then in_one_run
      else flat_map (fun i => pad row_to row_from (row row_from all i)) (seq 0 rows) ++ repeat 0%Z (volume row_to * (size - rows))
  | _, _ => in_one_run
  end.

(** [declared] is the queue's shape for the component, with [None] for an unknown size.
    That becomes the largest among the elements, or 0 if there are none. *)
Fixpoint padded_dims (declared : list (option nat)) (elements : list dense) :=
  match elements with
  | [] => map (fun size => match size with Some n => n | None => 0 end) declared
  | e :: others => map (fun sizes => Nat.max (fst sizes) (snd sizes)) (combine (dims e) (padded_dims declared others))
  end.

Definition padded_batch declared elements :=
  let to := padded_dims declared elements in
  Dense (length elements :: to) (flat_map (fun e => pad to (dims e) (items e)) elements).

(** * Terms for the theorem *)

(** What an enqueue checks. *)
Definition has_shape declared e :=
  length (items e) = volume (dims e) /\ Forall2 (fun size n => size = None \/ size = Some n) declared (dims e).

Fixpoint inside index sizes :=
  match index, sizes with [], [] => true | i :: index, size :: sizes => (i <? size) && inside index sizes | _, _ => false end.

Fixpoint offset sizes index := match sizes, index with _ :: sizes, i :: index => i * volume sizes + offset sizes index | _, _ => 0 end.

Definition item_at t index := nth_error (items t) (offset (dims t) index).
