(** Pipelines, and what TensorFlow knows of one without reading it. The second half
    reads beside the [outline] methods in model/stage_*.go. Definitions only.

    A pipeline is a tree, so no dataset is used twice in it. A count of [None] is -1,
    and a shuffle's buffer has a size. *)

From Coq Require Import Arith List NArith ZArith.
From Sluice Require Import Element.
Import ListNotations.

(** [fresh] is reshuffle_each_iteration or rerandomize_each_iteration. *)
Record seeds := Seeds { own : N * N; fresh : bool }.

Inductive stage :=
(* With no input. *)
| Range (start stop stride : Z)
| Slices (components : element)
| Random (s : seeds)
(* With one. *)
| Shuffle (size : nat) (count : option nat) (s : seeds) (** ShuffleAndRepeat; the plain one has count 1 *)
| Repeat (count : option nat)
| Take (count : option nat)
| Skip (count : option nat)
| Batch (size : nat) (drop_remainder : bool)
| Unbatch
| Shard (shards index : nat)
| Cache
(* With several. *)
| Concatenate
| Zip
| DirectedInterleave (stop_on_empty : bool). (** Its first input is the selector. *)

Inductive pipeline := Pipeline (last : stage) (inputs : list pipeline).

Definition seeds_of st := match st with Random s | Shuffle _ _ s => Some s | _ => None end.
Definition reshuffles st := match seeds_of st with Some s => fresh s | None => false end.
Definition caches st := match st with Cache => true | _ => false end.

(** * Static shapes *)

(** [None] is an unknown rank or an unknown size. *)
Definition partial_shape := option (list (option nat)).

Definition common_size (sizes : option nat * option nat) :=
  match sizes with (Some m, Some n) => if m =? n then Some m else None | _ => None end.

Definition common_shape (shapes : partial_shape * partial_shape) : partial_shape :=
  match shapes with
  | (Some a, Some b) => if length a =? length b then Some (map common_size (combine a b)) else None
  | _ => None
  end.

Definition common_shapes (all : list (list partial_shape)) :=
  fold_left (fun a b => map common_shape (combine a b)) (tl all) (hd [] all).

(** The shape of each component. *)
Fixpoint shapes (p : pipeline) : list partial_shape :=
  let (st, inputs) := p in
  let all := map shapes inputs in
  match st with
  | Range _ _ _ | Random _ => [Some []]
  | Slices components => map (fun t => Some (map Some (tl (shape t)))) components
  | Batch size drop_remainder => map (option_map (cons (if drop_remainder then Some size else None))) (hd [] all)
  | Unbatch => map (option_map (@tl _)) (hd [] all)
  | Zip => concat all
  | DirectedInterleave _ => common_shapes (tl all)
  | _ => common_shapes all
  end.

(** The first of the components' first sizes that is known. *)
Fixpoint known_rows (shapes : list partial_shape) :=
  match shapes with [] => None | Some (Some n :: _) :: _ => Some n | _ :: later => known_rows later end.

(** * Cardinality *)

Inductive amount := Counted (n : nat) | Infinite | Unknown.

Definition if_counted f a := match a with Counted n => f n | _ => a end.

Definition add_amounts a b :=
  match a, b with
  | Counted m, Counted n => Counted (m + n)
  | Infinite, _ | _, Infinite => Infinite
  | _, _ => Unknown
  end.

Definition least_amount a b :=
  match a, b with
  | Counted m, Counted n => Counted (Nat.min m n)
  | Infinite, other | other, Infinite => other
  | _, _ => Unknown
  end.

Definition range_length start stop stride := Z.to_nat ((stop - start - Z.sgn stride) / stride + 1).

(** The number of elements as TensorFlow works it out, which is not always the true
    one. It shows, because a cache is complete at that size. *)
Fixpoint cardinality (p : pipeline) : amount :=
  let (st, inputs) := p in
  let all := map cardinality inputs in
  let input := hd Unknown all in
  match st with
  | Range start stop stride => Counted (range_length start stop stride)
  | Slices components => Counted (row_count components)
  | Random _ | Shuffle _ None _ => Infinite
  | Repeat None => match input with Counted 0 => input | _ => Infinite end
  | Repeat (Some 0) => Counted 0
  | Repeat (Some count) | Shuffle _ (Some count) _ => if_counted (fun n => Counted (count * n)) input
  | Take (Some count) => least_amount (Counted count) input
  | Take None | Cache => input
  | Skip count => if_counted (fun n => Counted match count with Some k => n - k | None => 0 end) input
  | Batch size drop_remainder => if_counted (fun n => Counted ((if drop_remainder then n else n + size - 1) / size)) input
  | Unbatch => if_counted (fun n => match known_rows (flat_map shapes inputs) with Some (S k) => Counted (n * S k) | _ => Unknown end) input
  | Shard shards index => if_counted (fun n => Counted (n / shards + if index <? n mod shards then 1 else 0)) input
  | Concatenate => fold_left add_amounts all (Counted 0)
  | Zip => fold_left least_amount all Infinite
  | DirectedInterleave _ => fold_left add_amounts (tl all) Unknown
  end.
