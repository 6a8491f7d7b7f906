(** ObtainNext, as model/counter.go has it. *)

From Coq Require Import Bool Lia List Permutation ZArith.
Import ListNotations.
Local Open Scope Z_scope.

Definition wrap64 n := (n + 2 ^ 63) mod 2 ^ 64 - 2 ^ 63.

(** The result, or [None] for an error, and the counter afterwards. *)
Definition obtain_next {item} (items : list item) (counter : Z) : option item * Z :=
  let position := Z.rem (wrap64 (counter + 1)) (Z.of_nat (length items)) in
  if (length items =? 0)%nat || (position <? 0) then (None, counter) else (nth_error items (Z.to_nat position), position).

(** Each call is one step, so a race is some order of the callers. *)
Fixpoint serve {caller item} (items : list item) counter (callers : list caller) : list (caller * option item) :=
  match callers with
  | [] => []
  | who :: later => let (result, counter) := obtain_next items counter in (who, result) :: serve items counter later
  end.

(** * Lemmas *)

Lemma serve_callers {caller item} (items : list item) (callers : list caller) : forall c, map fst (serve items c callers) = callers.
Proof. induction callers; intros; cbn [serve]; [easy|]. destruct (obtain_next _ _). cbn. now rewrite IHcallers. Qed.

Lemma serve_positions {caller item} (items : list item) (n := Z.of_nat (length items)) (callers : list caller) :
  0 < n < 2 ^ 63 -> forall c, -1 <= c < 2 ^ 63 - 1 ->
  map snd (serve items c callers) = map (fun i => nth_error items (Z.to_nat ((c + 1 + Z.of_nat i) mod n))) (seq 0 (length callers)).
Proof.
  intros N. induction callers as [|who later IH]; intros c C; [easy|]. cbn [serve length seq map]. unfold obtain_next, wrap64. fold n.
  rewrite Z.mod_small, Z.add_simpl_r, Z.rem_mod_nonneg by lia. assert (B := Z.mod_pos_bound (c + 1) n).
  rewrite (proj2 (Nat.eqb_neq _ _)), (proj2 (Z.ltb_ge _ _)) by lia. cbn [orb map snd]. rewrite IH, <- seq_shift, map_map, Z.add_0_r by lia.
  f_equal. apply map_ext. intros i. do 2 f_equal. rewrite <- Z.add_assoc, Z.add_mod_idemp_l by lia. f_equal. lia.
Qed.

Lemma all_items {item} (items : list item) : map (nth_error items) (seq 0 (length items)) = map Some items.
Proof. induction items; cbn; [easy|]. now rewrite <- seq_shift, map_map, <- IHitems. Qed.

Lemma rotation start n : Permutation (map (fun i => Z.to_nat ((start + Z.of_nat i) mod Z.of_nat n)) (seq 0 n)) (seq 0 n).
Proof.
  symmetry. apply NoDup_Permutation_bis; [apply seq_NoDup | now rewrite map_length |].
  intros k K%in_seq. apply in_map_iff. exists (Z.to_nat ((Z.of_nat k - start) mod Z.of_nat n)).
  assert (B := Z.mod_pos_bound (Z.of_nat k - start) (Z.of_nat n)). split; [|apply in_seq; lia].
  rewrite Z2Nat.id, Z.add_mod_idemp_r, Zplus_minus, Z.mod_small; lia.
Qed.

Lemma round_robin {caller item} (items : list item) c (callers : list caller) :
  -1 <= c < 2 ^ 63 - 1 -> Z.of_nat (length items) < 2 ^ 63 -> length callers = length items ->
  Permutation (map snd (serve items c callers)) (map Some items).
Proof.
  intros C N L. destruct (Nat.eq_dec (length items) 0); [now destruct items, callers|].
  rewrite serve_positions, L, <- all_items, <- (map_map _ (nth_error items)) by lia. apply Permutation_map, rotation.
Qed.
