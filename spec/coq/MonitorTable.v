(** Generates simple histories, and prints each with the patterns that [monitor] finds in
    it, for a Go test to replay. That test, in linearizability/internal/checking/monitor,
    describes the notation. Nothing is proved here, and no theorem depends on this file. *)

From Coq Require Import Arith Bool List NArith String Uint63 ZArith.
From Sluice Require Import Buffer Monitor Tables.
Import ListNotations.
Local Open Scope list_scope.

(** A call without its times: whether it enqueues, and the number of its element. *)
Definition deed := (bool * nat)%type.

Definition some_priority dice n := Z.of_nat (roll dice (100 + n) 4).

Definition history dice (deeds : list deed) (times : list (nat * nat)) :=
  map (fun '((enqueues, n), (from, to)) => Call enqueues (Elem n (some_priority dice n)) from to) (combine deeds times).

(** * Every short history *)

(** Every way to pair the times into a call and its return, for [n] calls. *)
Fixpoint pairings n (times : list nat) : list (list (nat * nat)) :=
  match n, times with
  | S n, first :: later => flat_map (fun t => map (cons (first, t)) (pairings n (remove Nat.eq_dec t later))) later
  | _, _ => [[]]
  end.

Fixpoint product {A} (choices : list (list A)) :=
  match choices with [] => [[]] | first :: later => flat_map (fun x => map (cons x) (product later)) first end.

(** Call [i] enqueues element [i], or gets one that is enqueued, or element [n], which is not. *)
Definition all_deeds n : list (list deed) :=
  flat_map (fun enqueues =>
      let elements := n :: filter (fun i => nth i enqueues false) (seq 0 n) in
      product (map (fun i => if nth i enqueues false then [(true, i)] else map (pair false) elements) (seq 0 n)))
    (product (repeat [true; false] n)).

Definition all_times := flat_map (fun n => pairings n (seq 0 (2 * n))) (seq 1 4).

(** All the histories with the times number [i]. Their priorities are drawn. *)
Definition short_histories i :=
  let times := nth i all_times [] in
  let deeds := all_deeds (List.length times) in
  map (fun '(k, deeds) => history (fork (fork 9%uint63 i) k) deeds times) (combine (seq 0 (List.length deeds)) deeds).

(** * Longer ones that are nearly legal *)

(** Calls one after the other, of which a dequeue mostly takes the oldest or the smallest. *)
Fixpoint some_deeds dice (by_priority : bool) remaining (held : list nat) : list deed :=
  match remaining with
  | 0 => []
  | S remaining =>
      if (List.length held =? 0) || (roll dice remaining 9 <? 5) then (true, remaining) :: some_deeds dice by_priority remaining (held ++ [remaining]) else
      let smaller a b := if by_priority && (some_priority dice b <? some_priority dice a)%Z then b else a in
      let n := if roll dice (20 + remaining) 3 =? 0 then nth (roll dice (40 + remaining) (List.length held)) held 0 else fold_left smaller held (hd 0 held) in
      (false, n) :: some_deeds dice by_priority remaining (remove Nat.eq_dec n held)
  end.

(** Stretches each of [n] calls back and forth, and numbers the events in order. *)
Definition some_times dice n :=
  let reach k := N.of_nat (nth (roll dice k 8) [1; 2; 3; 5; 8] 0) in
  let spans := map (fun i => let at_ := N.of_nat i in (32 * (2 * at_ + 8 - reach (60 + i)%nat) + at_, 32 * (2 * at_ + 8 + reach (80 + i)%nat) + 16 + at_)%N) (seq 0 n) in
  let rank t := List.length (filter (fun u => (u <? t)%N) (map fst spans ++ map snd spans)) in
  map (fun span => (rank (fst span), rank (snd span))) spans.

Definition longer_histories i :=
  map (fun k => let dice := fork (fork 10%uint63 i) k in let n := 5 + k mod 5 in history dice (some_deeds dice (Nat.even k) n []) (some_times dice n)) (seq 0 50).

(** * Printing *)

Local Open Scope string_scope.

Definition show_call k :=
  (if is_enqueue k then "+" else "-") ++ concat "," (map show [tag (moved k); Z.to_nat (priority (moved k)); called k; returned k]).

Definition show_pattern found :=
  match found with None => "none" | Some FromNowhere => "nowhere" | Some OutOfTurn => "turn" | Some NotSmallest => "smaller" end.

Definition row calls := concat " " (map (fun k => show_pattern (monitor k calls)) [Fifo; Priority; Shuffle 0 N.of_nat] ++ map show_call calls).

(** The 124 ways to time up to four calls, and then the longer histories. *)
Definition rows i := map row (if (i <? List.length all_times)%nat then short_histories i else longer_histories i).

Local Open Scope text_scope.
Set Printing Width 1000000.

Goal True.
  Redirect "monitor" print_each rows 164.
Abort.
