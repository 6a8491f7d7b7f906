(** The words in which the theorems on datasets are written. Definitions only. *)

From Coq Require Import Arith List ZArith.
From Sluice Require Import Element Pipeline Dataset Checkpoint.
Import ListNotations.

(** * Passes over a pipeline *)

Section AnySetting.
  Variable env : setting.

  (** [yields p s xs t]: reads from [s] on give the elements [xs] and then the end, with
      no error. That leaves the generators and caches of [t]. *)
  Inductive yields p : state -> list element -> state -> Prop :=
  | yields_end s t : read env p s = (Ended, t) -> yields p s [] (drop t)
  | yields_next s e s' xs t : read env p s = (Gave e, s') -> yields p s' xs t -> yields p s (e :: xs) t.

  (** A new iterator, opened with the generators and caches of [s], gives [xs] and ends. *)
  Definition gives p s xs := exists t, yields p (open env p s) xs t.

  (** A new iterator starts with [xs], and need not end. *)
  Definition starts_with p s xs := results env p (length xs) (open env p s) = map Gave xs.

  (** Each of [inputs], from its own state, gives its own list. One that does not end
      there has a list that is long enough for [reads] reads. *)
  Definition all_give reads inputs states (lists : list (list element)) :=
    length lists = length inputs /\ forall i q, nth_error inputs i = Some q -> let xs := nth i lists [] in
      gives q (input i states) xs \/ reads <= length xs /\ starts_with q (input i states) xs.

  (** [count] iterators, each opened when the one before has ended, give [epoch 0],
      [epoch 1] and so on. The epochs need not be alike. *)
  Definition gives_epochs p s count (epoch : nat -> list element) :=
    exists before : nat -> state, before 0 = drop s /\
      forall i, below i count = true -> yields p (open env p (before i)) (epoch i) (before (S i)).

  (** The buffer has room, the limit on turns is enough to fill it, and an endless
      shuffle has no empty epoch, for which it might wait for ever. *)
  Definition can_shuffle size count (epoch : nat -> list element) :=
    0 < size /\ 2 * size + match count with Some k => k | None => 0 end < limit env /\ (count = None -> forall i, epoch i <> []).

  (** All that any sequence of calls can make of a new pipeline. *)
  Inductive reachable p : state -> Prop :=
  | when_new : reachable p (unused p)
  | by_open s : reachable p s -> reachable p (open env p s)
  | by_read s : reachable p s -> reachable p (snd (read env p s))
  | by_deserialize s target : reachable p s -> reachable p target -> reachable p (deserialize env p (serialize s) target)
  | by_restore s target : reachable p s -> reachable p target -> reachable p (restore env p (save s) target).
End AnySetting.

(** The state of a stage that is not open, over inputs in the given states. *)
Definition over sh inputs := State sh None inputs.

(** * Each stage as a function on lists *)

Definition range start stop stride := map (fun k => number (start + Z.of_nat k * stride)) (seq 0 (range_length start stop stride)).

Definition first_epochs (epoch : nat -> list element) k := flat_map epoch (seq 0 k).

Definition take count (xs : list element) := match count with Some k => firstn k xs | None => xs end.
Definition skip count (xs : list element) := match count with Some k => skipn k xs | None => [] end.

(** [xs] cut into pieces of [size], of which the last may be short or left out. *)
Definition pieces size (drop_remainder : bool) (xs : list element) :=
  map (fun k => firstn size (skipn (k * size) xs)) (seq 0 ((if drop_remainder then length xs else length xs + size - 1) / size)).

(** The elements whose position is [index] modulo [shards]. *)
Definition shard shards index (xs : list element) :=
  concat (map_from (fun k e => if k mod shards =? index then [e] else []) 0 xs).

(** The components of each list's next element side by side, until one list runs out. *)
Definition zip_two (xs ys : list element) : list element := map (fun pair => fst pair ++ snd pair) (combine xs ys).
Fixpoint zip_all xs (others : list (list element)) := match others with [] => xs | ys :: others => zip_two xs (zip_all ys others) end.

(** For each index, the next element of that list. *)
Fixpoint choose (stop_on_empty : bool) indices (lists : list (list element)) :=
  match indices with
  | [] => []
  | i :: later =>
      match nth i lists [] with
      | e :: rest => e :: choose stop_on_empty later (replace i rest lists)
      | [] => if stop_on_empty then [] else choose stop_on_empty later lists
      end
  end.

(** * States that a checkpoint can meet *)

(** [s] has the form of [p]. Only a stage that reshuffles has used its generator, only
    Cache has a cache, and nothing is open beyond a stage that is not. *)
Inductive fits : pipeline -> state -> Prop :=
| Fits st inputs sh c states :
    (reshuffles st = false -> generator sh = 0) -> (caches st = false -> cache sh = None) ->
    (c = None -> forall i, is_open (input i states) = false) ->
    length states = length inputs -> (forall i q, nth_error inputs i = Some q -> fits q (input i states)) ->
    fits (Pipeline st inputs) (State sh c states).

(** When TensorFlow's checkpoint loses nothing. A stage that is not open neither
    reshuffles nor caches. An open endless Repeat has had an element from its input just
    if that is open. An open Cache that is complete has no open input. *)
Definition stage_storable st sh c (input_is_open : bool) :=
  match c with
  | None => reshuffles st = false /\ caches st = false
  | Some c => (st = Repeat None -> flag c = input_is_open) /\ (st = Cache -> input_is_open = true -> cache sh = None)
  end.

Inductive storable : pipeline -> state -> Prop :=
| Storable st inputs sh c states :
    stage_storable st sh c (is_open (input 0 states)) ->
    (forall i q, nth_error inputs i = Some q -> storable q (input i states)) ->
    storable (Pipeline st inputs) (State sh c states).
