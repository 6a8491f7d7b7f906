(** Everything that is proved of datasets, counters, optionals and Philox. To trust
    a statement, read it with the definitions in Dataset.v, Counter.v, Optional.v
    and Stream.v; Coq checks the rest. spec/verify treats this file as it does
    Theorems.v.

    [sample] is any source of samples, and [g] any count of a seed generator. *)

From Coq Require Import Lia List NArith Permutation ZArith.
From Sluice Require Import Stream Bijection Checkpoints Counter Dataset Optional Shuffling.
Import ListNotations.

(** * Shuffles *)

(** The first [k] epochs come one after the other, each with every input exactly
    once, and after the last comes the end. Count 1 is the plain shuffle, and any
    other the fused ShuffleAndRepeat, which therefore never mixes epochs. *)
Theorem shuffle_is_a_permutation sample inputs size count seeds g k
    (p := [Shuffle size count seeds; Slices inputs]) (s := open sample p [g; 0]) (n := k * length inputs) :
  0 < size -> match count with Some most => k <= most | None => True end ->
  exists epochs, length epochs = k /\ Forall (Permutation inputs) epochs /\
    results sample p n s = map Gave (concat epochs) /\
    (count = Some k -> fst (read sample p (after_reads sample p n s)) = Ended).
Proof. intros. now apply epochs. Qed.

(** Output [i], counting from 0, is one of the first [i + size] inputs. *)
Theorem shuffle_window sample inputs size count seeds g n i e (p := [Shuffle size count seeds; Slices inputs]) :
  0 < size -> nth_error (results sample p n (open sample p [g; 0])) i = Some (Gave e) -> In e (firstn (i + size) inputs).
Proof. intros. eapply window; eauto. Qed.

(** * Checkpoints *)

(** After any number of reads, a snapshot gives back the whole state, and so the
    same results from then on. A checkpoint does so, whatever the generators of its
    target have drawn, if and only if the state is [storable]. *)
Theorem checkpoint_continues sample p gs n (s := after_reads sample p n (open sample p gs)) :
  generators_of p gs ->
  resume sample p (snapshot s) = s /\
  (storable p (fst s) <-> forall target, generators_of p target -> restore sample p (save s) target = s).
Proof. intros G. assert (F : fits p s) by now apply reads_fit, open_fits. auto using resume_snapshot, restore_iff. Qed.

(** * ObtainNext *)

Theorem obtain_next_round_robin {caller item} (items : list item) counter (callers : list caller)
    (served := serve items counter callers) :
  (-1 <= counter < 2 ^ 63 - 1)%Z -> (Z.of_nat (length items) < 2 ^ 63)%Z -> length callers = length items ->
  map fst served = callers /\ Permutation (map snd served) (map Some items).
Proof. split; [apply serve_callers | now apply round_robin]. Qed.

(** * Optionals *)

Theorem optional_laws :
  (forall value o, from_value value = Some o ->
     has_value o = Some true /\ forall expected, get_value expected o = Some value <-> expected = signatures value) /\
  (forall a b, add a b <> None <-> outline a = outline b /\ numeric a) /\
  (forall a, numeric a -> exists zeros, zeros_like a = Some zeros /\ add a zeros = Some a /\ add zeros a = Some a).
Proof. exact (conj get_from (conj add_defined zeros_identity)). Qed.

(** * Philox *)

(** Each block of four words comes from exactly one counter. *)
Theorem philox_is_a_bijection key : (key < 2 ^ 64)%N -> exists inverse,
  (forall counter, (counter < 2 ^ 128)%N -> is_block (philox key counter) /\ inverse (philox key counter) = counter) /\
  (forall block, is_block block -> (inverse block < 2 ^ 128)%N /\ philox key (inverse block) = block).
Proof. apply philox_inverse. Qed.

(** * Known answers, and witnesses that the hypotheses above can be met *)

Definition seed42 := Seeds (87654321, 42)%N true.
Definition five := Slices (map Number [0; 1; 2; 3; 4]%Z).
Definition first n p := results philox_sample p n (open philox_sample p (unused p)).
Definition state_after n p := after_reads philox_sample p n (open philox_sample p (unused p)).

(** range(5).shuffle(5, seed=42).repeat(2) *)
Example shuffle_as_in_tensorflow :
  first 11 [Shuffle 5 (Some 2) seed42; five] = map Gave (map Number [0; 4; 1; 3; 2; 3; 4; 1; 0; 2]%Z) ++ [Ended].
Proof. vm_compute. reflexivity. Qed.

(** With a buffer of 2, output 0 can be input 1. *)
Example window_is_reached :
  let p := [Shuffle 2 (Some 1) seed42; five] in
  results (fun _ _ => 1%N) p 1 (open (fun _ _ => 1%N) p [0; 0]) = [Gave (Number 1)].
Proof. reflexivity. Qed.

(** shuffle.repeat.batch, in its second epoch. *)
Example checkpoint_is_storable :
  let p := [Batch 2 false; Repeat None; Shuffle 5 (Some 1) seed42; five] in
  generators_of p (unused p) /\ storable p (fst (state_after 3 p)).
Proof. split; [apply unused_generators|]. vm_compute. repeat constructor; easy. Qed.

(** shuffle.batch.repeat, just after a short batch: the batch has dropped the
    shuffle, whose generator is then not stored. *)
Example checkpoint_can_stray :
  let p := [Repeat None; Batch 2 false; Shuffle 5 (Some 1) seed42; five] in
  let s := state_after 3 p in
  ~ storable p (fst s) /\
  results philox_sample p 1 (restore philox_sample p (save s) (unused p)) <> results philox_sample p 1 s.
Proof. vm_compute. split; [|easy]. intros (_ & _ & F). now inversion F. Qed.

Example counter_goes_round : serve [10; 11; 12] 0 [7; 8; 9] = [(7, Some 11); (8, Some 12); (9, Some 10)].
Proof. reflexivity. Qed.

Example nested_optionals_add :
  let nested n := Something (Cons (Something (Cons (Plain (Numeric 0) [] [n]) Nil)) (Cons Nothing Nil)) in
  from_value (Cons Nothing Nil) <> None /\ numeric (nested 1%Z) /\ add (nested 1%Z) (nested 2%Z) = Some (nested 3%Z).
Proof. easy. Qed.

(** Random123's answer for the key and the counter 0. *)
Example philox_as_in_random123 : philox 0 0 = (0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8)%N.
Proof. vm_compute. reflexivity. Qed.
