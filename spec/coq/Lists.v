(** Facts about lists that have nothing to do with queues. *)

From Coq Require Import Arith Lia List Permutation.
Import ListNotations.

(** [subsequence a b]: [a] is [b] with some items left out, and none moved. *)
Inductive subsequence {A} : list A -> list A -> Prop :=
| sub_nil : subsequence [] []
| sub_skip x a b : subsequence a b -> subsequence a (x :: b)
| sub_keep x a b : subsequence a b -> subsequence (x :: a) (x :: b).

Section Lists.
  Context {A B : Type}.
  Implicit Types a b : list A.

  Lemma sub_refl a : subsequence a a.
  Proof. induction a; now constructor. Qed.

  Lemma sub_none a : subsequence [] a.
  Proof. induction a; now constructor. Qed.

  Lemma sub_trans a b c : subsequence b c -> subsequence a b -> subsequence a c.
  Proof.
    intros H. revert a. induction H; intros l L; [easy | constructor; auto |].
    inversion L; subst; [apply sub_skip | apply sub_keep]; auto.
  Qed.

  Lemma sub_app a b a' b' : subsequence a b -> subsequence a' b' -> subsequence (a ++ a') (b ++ b').
  Proof. induction 1; cbn; intros; [easy | apply sub_skip | apply sub_keep]; auto. Qed.

  Lemma sub_drop a b c : subsequence a c -> subsequence a (b ++ c).
  Proof. apply (sub_app [] b), sub_none. Qed.

  Lemma sub_filter (f : B -> list A) p l : subsequence (flat_map f (filter p l)) (flat_map f l).
  Proof.
    induction l as [|x l]; cbn; [constructor|].
    destruct (p x); cbn; auto using sub_app, sub_refl, sub_drop.
  Qed.

  Lemma flat_map_none (l : list B) : flat_map (fun _ => @nil A) l = [].
  Proof. now induction l. Qed.

  Lemma flat_map_single (f : B -> A) l : map f l = flat_map (fun x => [f x]) l.
  Proof. induction l; cbn; congruence. Qed.

  Lemma flat_map_map {C} (f : B -> list A) (g : C -> B) l :
    flat_map f (map g l) = flat_map (fun x => f (g x)) l.
  Proof. induction l; cbn; congruence. Qed.

  Lemma filter_perm (f : B -> list A) p l :
    Permutation (flat_map f (filter p l) ++ flat_map f (filter (fun x => negb (p x)) l)) (flat_map f l).
  Proof.
    induction l as [|x l IH]; cbn; [easy|]. rewrite <- IH.
    destruct (p x); cbn; [now rewrite app_assoc | apply Permutation_app_swap_app].
  Qed.

  Lemma Forall_filter (P : A -> Prop) p a : Forall P a -> Forall P (filter p a).
  Proof. apply incl_Forall, incl_filter. Qed.

  Lemma Forall_tl (P : A -> Prop) a : Forall P a -> Forall P (tl a).
  Proof. now destruct 1; cbn. Qed.

  Lemma count_cons dec (x y : A) a : count_occ dec (x :: a) y = count_occ dec [x] y + count_occ dec a y.
  Proof. cbn. now destruct (dec x y). Qed.
End Lists.

(** Proves a [Permutation] of concatenations from those in the context, by
    counting the occurrences of an arbitrary item. *)
Ltac by_counting dec :=
  apply (Permutation_count_occ dec); let y := fresh "y" in intros y;
  repeat match goal with H : Permutation _ _ |- _ =>
    rewrite (Permutation_count_occ dec) in H; specialize (H y); revert H end;
  repeat first
    [ rewrite count_occ_app
    | rewrite count_occ_nil
    | match goal with |- context [count_occ dec (?x :: ?l) y] =>
        lazymatch l with [] => fail | _ => rewrite (count_cons dec x y l) end end ];
  lia.
