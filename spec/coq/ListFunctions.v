(** Lemmas on the functions on lists in DataTerms.v. No iterator comes into them. *)

From Coq Require Import Arith Bool Lia List Permutation ZArith.
From Sluice Require Import Element Pipeline Dataset DataTerms Reading.
Import ListNotations.

(** * Range *)

Lemma short_of_stop start stop stride k (n := (start + Z.of_nat k * stride)%Z) : stride <> 0%Z ->
  (if 0 <? stride then n <? stop else stop <? n)%Z = (k <? range_length start stop stride).
Proof.
  intros S. subst n. unfold range_length. apply eq_true_iff_eq. rewrite Nat.ltb_lt.
  assert (D := Z.div_mod (stop - start - Z.sgn stride) stride S). assert (M := Z.mod_bound_or (stop - start - Z.sgn stride) stride S).
  set (q := (_ / _)%Z) in *. set (r := (_ mod _)%Z) in *. clearbody q r. transitivity (Z.of_nat k <= q)%Z; [|lia].
  destruct (Z.ltb_spec 0 stride); rewrite Z.ltb_lt; [rewrite Z.sgn_pos in D by lia | rewrite Z.sgn_neg in D by lia]; nia.
Qed.

(** * Batch and Unbatch *)

Lemma pieces_short size d xs : 0 < size -> length xs < size -> pieces size d xs = match xs, d with _ :: _, false => [xs] | _, _ => [] end.
Proof.
  intros S L. unfold pieces. destruct d; [rewrite Nat.div_small by easy; now destruct xs|].
  destruct xs; cbn [length] in *; [now rewrite Nat.div_small by lia|].
  rewrite <- (Nat.div_unique _ size 1 (length xs)) by lia. cbn [seq map Nat.mul skipn]. now rewrite firstn_all2 by (cbn; lia).
Qed.

Lemma pieces_long size d xs : 0 < size -> size <= length xs -> pieces size d xs = firstn size xs :: pieces size d (skipn size xs).
Proof.
  intros S L. unfold pieces. rewrite skipn_length. set (n := if d then length xs - size else _).
  replace (if d then length xs else _) with (1 * size + n) by (subst n; destruct d; lia).
  rewrite Nat.div_add_l by lia. cbn [Nat.add seq map]. f_equal. rewrite <- seq_shift, map_map.
  apply map_ext. intros k. now rewrite <- skipn_add.
Qed.

Lemma concat_pieces size : 0 < size -> forall xs, concat (pieces size false xs) = xs /\ Forall (fun l => l <> []) (pieces size false xs).
Proof.
  intros S xs. remember (length xs) as n eqn:N. revert xs N. induction n as [n IH] using lt_wf_ind. intros xs ->.
  destruct (le_lt_dec size (length xs)).
  - rewrite pieces_long by easy. destruct (IH (length (skipn size xs))) with (xs := skipn size xs) as [C F]; [rewrite skipn_length; lia|easy|].
    cbn [concat]. rewrite C, firstn_skipn. repeat constructor; [|easy]. destruct size, xs; cbn in *; easy.
  - rewrite pieces_short by easy. destruct xs; cbn; rewrite ?app_nil_r; now repeat constructor.
Qed.

Lemma pieces_length size xs : 0 < size -> length (pieces size false xs) <= length xs.
Proof.
  intros S. destruct (concat_pieces size S xs) as [C F]. rewrite <- C at 2. clear C.
  induction F as [|[] ? ? ? ?]; cbn; rewrite ?app_length; easy || lia.
Qed.

Lemma pieces_stack size xs dims : 0 < size -> dims <> [] -> Forall (fun e => map shape e = dims) xs ->
  Forall (fun rows => can_stack rows = true) (pieces size false xs).
Proof.
  intros S D A. destruct (concat_pieces size S xs) as [C F]. rewrite <- C, Forall_concat in A. rewrite Forall_forall in *.
  intros [|e rows] I; [now apply F in I|]. apply A, Forall_cons_iff in I as [<- R]. destruct e; [easy|].
  apply forallb_forall. rewrite Forall_forall in R. intros x E%R. unfold same_shapes. rewrite E. now destruct (list_eq_dec _ _ _).
Qed.

Lemma map_nth_seq {A} (l : list A) d : map (fun k => nth k l d) (seq 0 (length l)) = l.
Proof. induction l; cbn [length seq map]; [easy|]. rewrite <- seq_shift, map_map. cbn. now f_equal. Qed.

Lemma transpose_twice n lists : Forall (fun l => length l = n) lists -> transpose (length lists) (transpose n lists) = lists.
Proof.
  intros F. unfold transpose. etransitivity; [|apply (map_nth_seq lists [])]. apply map_ext_in. intros k [_ K]%in_seq.
  rewrite map_map. rewrite Forall_nth in F. rewrite <- (F k [] K). etransitivity; [|apply (map_nth_seq _ (Number 0))]. apply map_ext. intros j.
  exact (nth_error_nth _ _ _ (map_nth_error (fun l => nth j l (Number 0)) _ _ (nth_error_nth' lists [] K))).
Qed.

Lemma unstack_stack rows : can_stack rows = true -> can_unstack (stack rows) = true /\ unstack (stack rows) = rows.
Proof.
  intros C. assert (R : row_count (stack rows) = length rows).
  { destruct rows as [|[] ?]; try easy. cbn. now rewrite map_length. }
  unfold can_unstack, unstack. rewrite R. unfold stack. split.
  - apply forallb_forall. intros ? (? & <- & (k & <- & _)%in_map_iff)%in_map_iff. rewrite map_length. apply Nat.eqb_refl.
  - rewrite map_map, map_id. apply transpose_twice. destruct rows as [|[|t e] rows]; try easy. constructor; [easy|].
    apply Forall_forall. intros x I. apply (proj1 (forallb_forall _ _) C) in I. unfold same_shapes in I.
    destruct (list_eq_dec _ _ _) as [E|]; [|easy]. apply (f_equal (@length _)) in E. now rewrite !map_length in E.
Qed.

Lemma unstack_all batches : Forall (fun rows => can_stack rows = true) batches ->
  Forall (fun e => can_unstack e = true) (map stack batches) /\ flat_map unstack (map stack batches) = concat batches.
Proof. induction 1 as [|rows l [C U]%unstack_stack _ [F E]]; [now cbn|]. cbn [map flat_map concat]. rewrite U, E. auto. Qed.

(** * Shard *)

(** The shard of what follows the first [k] elements. *)
Definition shard_from shards index k (xs : list element) := concat (map_from (fun k e => if k mod shards =? index then [e] else []) k xs).

Lemma shard_gap_is shards index k (r := k mod shards) : index < shards -> shard_gap shards index k = if r <=? index then index - r else index + shards - r.
Proof.
  intros I. assert (R : r < shards) by (apply Nat.mod_upper_bound; lia). unfold shard_gap. fold r. symmetry.
  destruct (Nat.leb_spec r index); [apply (Nat.mod_unique _ _ 1) | apply (Nat.mod_unique _ _ 0)]; lia.
Qed.

Lemma shard_gap_step shards index k : index < shards ->
  shard_gap shards index k = if k mod shards =? index then 0 else S (shard_gap shards index (S k)).
Proof.
  intros I. rewrite !shard_gap_is by easy. assert (R := Nat.mod_upper_bound k shards). assert (D := Nat.div_mod k shards).
  assert (N : S k mod shards = if S (k mod shards) =? shards then 0 else S (k mod shards)).
  { symmetry. destruct (Nat.eqb_spec (S (k mod shards)) shards); [apply (Nat.mod_unique _ _ (S (k / shards))) | apply (Nat.mod_unique _ _ (k / shards))]; lia. }
  rewrite N. clear D N. revert R. generalize (k mod shards). intros r R.
  destruct (Nat.eqb_spec (S r) shards), (Nat.eqb_spec r index), (Nat.leb_spec r index); try destruct (Nat.leb_spec (S r) index); cbn [Nat.leb]; lia.
Qed.

Lemma shard_next shards index : index < shards -> forall xs k (gap := shard_gap shards index k),
  shard_from shards index k xs = match skipn gap xs with [] => [] | e :: rest => e :: shard_from shards index (k + gap + 1) rest end.
Proof.
  intros I. induction xs as [|x xs IH]; intros k gap; subst gap; [now rewrite skipn_nil|].
  unfold shard_from in *. cbn [map_from concat]. rewrite shard_gap_step by easy. destruct (_ =? _); cbn [app skipn].
  - now rewrite Nat.add_0_r, Nat.add_1_r.
  - now rewrite IH, Nat.add_succ_comm.
Qed.

Lemma shards_partition shards xs : 0 < shards -> Permutation (flat_map (fun index => shard shards index xs) (seq 0 shards)) xs.
Proof.
  intros S. unfold shard. generalize 0 at 1. induction xs as [|x xs IH]; intros k; cbn [map_from concat].
  - now induction (seq 0 shards).
  - etransitivity; [|apply perm_skip, (IH (Datatypes.S k))]. assert (I : In (k mod shards) (seq 0 shards)) by (apply in_seq; split; [lia|apply Nat.mod_upper_bound; lia]).
    assert (N := seq_NoDup shards 0). apply in_split in I as (a & b & E). rewrite E in *. apply NoDup_remove_2 in N.
    rewrite !flat_map_app. cbn [flat_map]. rewrite Nat.eqb_refl, Permutation_middle, !flat_map_concat_map.
    apply Permutation_refl'. cbn [app]. f_equal; [|do 2 f_equal]; f_equal; apply map_ext_in; intros i I;
      (destruct (Nat.eqb_spec (k mod shards) i); [subst; destruct N; auto using in_or_app | easy]).
Qed.

(** * Zip *)

Definition head_result (xs : list element) := match xs with [] => Ended | e :: _ => Gave e end.

Lemma zip_all_next others : forall xs, fold_right join (Gave []) (map head_result (xs :: others)) = head_result (zip_all xs others) /\
  (zip_all xs others <> [] -> Forall (fun l => l <> []) (xs :: others) /\ tl (zip_all xs others) = zip_all (tl xs) (map (@tl _) others)).
Proof.
  induction others as [|ys others IH]; intros [|x xs]; try easy.
  - cbn. rewrite app_nil_r. now repeat constructor.
  - destruct (IH ys) as [H T]. cbn [map fold_right zip_all] in *. rewrite H. destruct (zip_all ys others); [easy|].
    destruct T as [F <-]; [easy|]. repeat split. now constructor.
Qed.

(** * DirectedInterleave *)

Lemma choose_nothing stop lists : (forall i, nth i lists [] = []) -> forall indices, choose stop indices lists = [].
Proof. intros E. induction indices; cbn; [easy|]. rewrite E. now destruct stop. Qed.
