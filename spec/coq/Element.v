(** The elements of datasets, and how they are stacked into a batch and taken apart
    again. Every item is an exact integer. Definitions only. *)

From Coq Require Import Arith Bool List ZArith.
Import ListNotations.

Inductive tensor := Number (n : Z) | Rows (rows : list tensor).

(** An element has one tensor for each component. *)
Definition element := list tensor.

Definition number n : element := [Number n].

Fixpoint shape t := match t with Number _ => [] | Rows l => length l :: match l with t :: _ => shape t | [] => [] end end.

(** Turns lists of [n] tensors into [n] lists. *)
Definition transpose n (lists : list (list tensor)) := map (fun k => map (fun l => nth k l (Number 0)) lists) (seq 0 n).

(** * Stacking *)

Definition same_shapes (a b : element) := if list_eq_dec (list_eq_dec Nat.eq_dec) (map shape a) (map shape b) then true else false.

(** There is a first element, it has a component, and the others have its shapes. *)
Definition can_stack (rows : list element) :=
  match rows with (_ :: _) as first :: others => forallb (same_shapes first) others | _ => false end.

Definition stack (rows : list element) : element := map Rows (transpose (length (hd [] rows)) rows).

(** * Unstacking *)

Definition rows_of t := match t with Rows rows => rows | Number _ => [] end.
Definition row_count (e : element) := length (rows_of (hd (Number 0) e)).

(** No component is a scalar, and all have the same number of rows. *)
Definition can_unstack (e : element) := forallb (fun t => match t with Rows rows => length rows =? row_count e | Number _ => false end) e.

Definition unstack (e : element) : list element := transpose (row_count e) (map rows_of e).
