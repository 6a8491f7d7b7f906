(** The disciplines keep every element, and the heap keeps a minimum at its root. *)

From Coq Require Import Arith Bool Lia List NArith Permutation ZArith.
From Sluice Require Import Buffer Lists.
Import ListNotations.

Definition elem_eq_dec (x y : elem) : {x = y} + {x <> y}.
Proof. decide equality; [apply Z.eq_dec | apply Nat.eq_dec]. Defined.

(** * Arrays *)

Lemma set_length b : forall i x, length (set b i x) = length b.
Proof. induction b; intros [|i] x; cbn; auto. Qed.

Lemma swap_length b i j : length (swap b i j) = length b.
Proof. unfold swap. now rewrite !set_length. Qed.

Lemma get_set b : forall i x j, i < length b -> get (set b i x) j = if j =? i then x else get b j.
Proof.
  unfold get. induction b; intros [|i] x [|j] H; cbn in *; try lia; auto. apply IHb. lia.
Qed.

Lemma get_swap b i j k : i < length b -> j < length b ->
  get (swap b i j) k = if k =? j then get b i else if k =? i then get b j else get b k.
Proof. intros. unfold swap. now rewrite !get_set by (rewrite ?set_length; lia). Qed.

Lemma set_perm b : forall i x, i < length b -> Permutation (get b i :: set b i x) (x :: b).
Proof.
  induction b; intros [|i] x H; cbn in H; try lia; [apply perm_swap|].
  change (Permutation (get b i :: a :: set b i x) (x :: a :: b)).
  rewrite perm_swap, IHb by lia. apply perm_swap.
Qed.

Lemma swap_perm b i j : i < length b -> j < length b -> Permutation (swap b i j) b.
Proof.
  intros Hi Hj. apply Permutation_cons_inv with (get b j). unfold swap.
  rewrite <- (set_perm b i (get b j) Hi), <- (set_perm (set b i (get b j)) j) by now rewrite set_length.
  rewrite get_set by easy. now destruct (j =? i).
Qed.

Lemma remove_at_spec b i : i < length b ->
  length (remove_at b i) = length b - 1 /\ swap b i (length b - 1) = remove_at b i ++ [get b i].
Proof.
  intros Hi. unfold remove_at.
  pose proof (swap_length b i (length b - 1)) as L.
  pose proof (get_swap b i (length b - 1) (length b - 1) Hi ltac:(lia)) as G.
  rewrite Nat.eqb_refl in G. revert L G.
  destruct (swap b i (length b - 1)) as [|x l _] using rev_ind; [cbn; lia|].
  rewrite removelast_last, app_length. cbn. intros L <-.
  replace (length b - 1) with (length l) by lia. unfold get. now rewrite nth_middle.
Qed.

Lemma remove_at_perm b i : i < length b -> Permutation (get b i :: remove_at b i) b.
Proof.
  intros Hi. rewrite Permutation_cons_append, <- (proj2 (remove_at_spec b i Hi)).
  apply swap_perm; lia.
Qed.

(** * Nothing is lost *)

Definition child (p j : nat) := j = 2 * p + 1 \/ j = 2 * p + 2.

Lemma parent_spec i : i = 0 /\ (i - 1) / 2 = 0 \/ child ((i - 1) / 2) i.
Proof.
  unfold child. pose proof (Nat.div_mod (i - 1) 2). pose proof (Nat.mod_upper_bound (i - 1) 2). lia.
Qed.

Lemma smaller_child_spec b i (s := smaller_child b i) : 2 * i + 1 < length b ->
  child i s /\ s < length b /\ forall j, child i j -> j < length b -> (key b s <= key b j)%Z.
Proof.
  unfold s, smaller_child, child. intros H.
  destruct (Nat.ltb_spec (2 * i + 2) (length b)), (Z.leb_spec (key b (2 * i + 2)) (key b (2 * i + 1)));
    cbn [andb]; repeat split; try lia; intros j [-> | ->]; lia.
Qed.

Lemma rise_perm fuel : forall b i, i < length b -> Permutation (rise fuel b i) b.
Proof.
  induction fuel; intros b i H; cbn [rise]; [easy|]. destruct (_ <? _)%Z; [|easy].
  pose proof (parent_spec i). unfold child in *.
  rewrite IHfuel by (rewrite swap_length; lia). apply swap_perm; lia.
Qed.

Lemma sink_perm fuel : forall b i, i < length b \/ fuel = 0 -> Permutation (sink fuel b i) b.
Proof.
  induction fuel; intros b i H; cbn [sink]; [easy|].
  destruct (Nat.ltb_spec (2 * i + 1) (length b)) as [L|]; [|apply rise_perm; lia].
  destruct (smaller_child_spec b i L) as (_ & S & _).
  rewrite IHfuel by (rewrite swap_length; lia). apply swap_perm; lia.
Qed.

Lemma put_perm k x b : Permutation (put k x b) (b ++ [x]).
Proof. destruct k; try easy. apply rise_perm. rewrite app_length. cbn. lia. Qed.

Lemma take_perm k t b : 0 < length b -> Permutation (fst (take k t b) :: snd (take k t b)) b.
Proof.
  intros H. destruct k as [|floor sample|]; cbn [take fst snd].
  - now destruct b.
  - apply remove_at_perm. pose proof (N.mod_upper_bound (sample t) (N.of_nat (length b))). lia.
  - rewrite sink_perm; [now apply remove_at_perm|]. destruct (remove_at_spec b 0 H). lia.
Qed.

Lemma put_back_perm k held b : Permutation (put_back k held b) (held ++ b).
Proof. destruct k; cbn; try easy; rewrite <- Permutation_rev; apply Permutation_app_comm. Qed.

Lemma put_length k x b : length (put k x b) = length b + 1.
Proof. now rewrite put_perm, app_length. Qed.

Lemma take_length k t b : 0 < length b -> length (snd (take k t b)) = length b - 1.
Proof. intros H. pose proof (Permutation_length (take_perm k t b H)) as L. cbn [length] in L. lia. Qed.

Lemma put_back_length k held b : length (put_back k held b) = length held + length b.
Proof. now rewrite put_back_perm, app_length. Qed.

(** * The heap *)

Definition heap b := forall p j, child p j -> j < length b -> (key b p <= key b j)%Z.

(** Order holds wherever item [i] is not involved, and across it. *)
Definition heap_around b i :=
  (forall p j, child p j -> j < length b -> p <> i -> j <> i -> (key b p <= key b j)%Z) /\
  (forall p j, child p i -> child i j -> j < length b -> (key b p <= key b j)%Z).

Lemma key_swap b i j k : i < length b -> j < length b ->
  key (swap b i j) k = if k =? j then key b i else if k =? i then key b j else key b k.
Proof. intros. unfold key. rewrite get_swap by easy. now destruct (k =? j), (k =? i). Qed.

Ltac swapped :=
  rewrite ?swap_length in *; rewrite !key_swap by (unfold child in *; lia);
  repeat match goal with |- context [?a =? ?b] => destruct (Nat.eqb_spec a b); [subst a || subst b || idtac|] end;
  unfold child in *; try lia.

Lemma rise_heap fuel : forall b i, i <= fuel -> i < length b -> heap_around b i ->
  (forall j, child i j -> j < length b -> (key b i <= key b j)%Z) -> heap (rise fuel b i).
Proof.
  induction fuel; intros b i F L [A B] C; cbn [rise].
  - intros p j H J. specialize (A p j). destruct (Nat.eq_dec p i) as [->|]; auto. unfold child in *. lia.
  - pose proof (parent_spec i) as P. remember ((i - 1) / 2) as u eqn:E. clear E.
    destruct (Z.ltb_spec (key b i) (key b u)) as [K|K].
    + destruct P as [[-> ->]|P]; [lia|].
      apply IHfuel; [unfold child in *; lia | rewrite swap_length; unfold child in *; lia | split |].
      * intros p j H J ? ?. pose proof (A p j). pose proof (B u j). swapped.
      * intros p j H ? J. pose proof (A p u). pose proof (A u j). swapped.
      * intros j H J. pose proof (A u j). swapped.
    + intros p j H J. destruct (Nat.eq_dec p i) as [->|]; auto.
      destruct (Nat.eq_dec j i) as [->|]; auto. now replace p with u by (unfold child in *; lia).
Qed.

Lemma sink_heap fuel : forall b i, length b <= fuel + i -> i < length b -> heap_around b i ->
  heap (sink fuel b i).
Proof.
  induction fuel; intros b i F L H; cbn [sink]; [lia|].
  destruct (Nat.ltb_spec (2 * i + 1) (length b)) as [I|].
  - destruct (smaller_child_spec b i I) as (C & S & M), H as [A B].
    remember (smaller_child b i) as s eqn:E. clear E.
    apply IHfuel; [rewrite swap_length; unfold child in *; lia | now rewrite swap_length | split].
    + intros p j H J ? ?. pose proof (A p j). pose proof (B p s). pose proof (M j). swapped.
    + intros p j H ? J. pose proof (A s j). swapped.
  - apply rise_heap; auto. unfold child. lia.
Qed.

Lemma put_heap x b : heap b -> heap (put Priority x b).
Proof.
  intros H. apply rise_heap; unfold heap_around; rewrite ?app_length; cbn [length];
    try split; try (unfold child; lia).
  intros p j C ? ? ?. unfold key, get. rewrite !app_nth1 by (unfold child in *; lia).
  apply H; [easy|lia].
Qed.

Lemma take_heap t b : 0 < length b -> heap b -> heap (snd (take Priority t b)).
Proof.
  intros L H. cbn [take snd]. destruct (remove_at_spec b 0 L) as [R E].
  destruct (Nat.eq_dec (length b - 1) 0) as [Z|].
  - rewrite Z. intros p j. cbn [sink]. lia.
  - apply sink_heap; try lia. split; [|unfold child; lia].
    assert (K : forall k, k < length b - 1 -> key (remove_at b 0) k = key (swap b 0 (length b - 1)) k).
    { intros. unfold key at 1 2. rewrite E. unfold get. now rewrite app_nth1 by lia. }
    intros p j C J ? ?. rewrite !K by (unfold child in *; lia). pose proof (H p j). swapped.
Qed.

Lemma heap_root b : heap b -> forall x, In x b -> (priority (get b 0) <= priority x)%Z.
Proof.
  intros H x I. destruct (In_nth b x (Elem 0 0) I) as (j & J & <-). clear I.
  change (key b 0 <= key b j)%Z. induction j as [j IH] using lt_wf_ind.
  destruct (parent_spec j) as [[-> _]|C]; [lia|].
  specialize (H _ _ C J). specialize (IH ((j - 1) / 2)). unfold child in C. lia.
Qed.
