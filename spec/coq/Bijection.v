(** Lemmas for [philox_is_a_bijection]. A round can be undone, because its
    multipliers are odd and so have inverses modulo 2^32. *)

From Coq Require Import Lia NArith ZArith ZifyN.
From Sluice Require Import Stream.
Local Open Scope N_scope.

Ltac Zify.zify_post_hook ::= Z.div_mod_to_equations.

Lemma low_mod x : low x = x mod 2 ^ 32.
Proof. apply (N.land_ones x 32). Qed.

Lemma high_div x : high x = x / 2 ^ 32.
Proof. apply N.shiftr_div_pow2. Qed.

Lemma low_word x : word (low x).
Proof. unfold word. rewrite low_mod. lia. Qed.

Lemma xor_word a b : word a -> word b -> word (N.lxor a b).
Proof.
  intros A B. rewrite <- (N.mod_small a _ A), <- (N.mod_small b _ B), <- !low_mod.
  replace (N.lxor _ _) with (low (N.lxor a b)); [apply low_word|].
  apply N.bits_inj. intros i. unfold low. rewrite N.lxor_spec, !N.land_spec, N.lxor_spec.
  now destruct (N.testbit a i), (N.testbit b i), (N.testbit _ i).
Qed.

Lemma product_word m x : m < 2 ^ 32 -> word x -> word (high (m * x)).
Proof. unfold word. rewrite high_div. intros. apply N.div_lt_upper_bound; nia. Qed.

Lemma xor_undo h c k : N.lxor (N.lxor h (N.lxor (N.lxor h c) k)) k = c.
Proof.
  apply N.bits_inj. intros i. rewrite !N.lxor_spec. now destruct (N.testbit h i), (N.testbit c i), (N.testbit k i).
Qed.

Lemma product_undo m n x : (m * n) mod 2 ^ 32 = 1 -> word x -> low (m * low (n * x)) = x.
Proof.
  intros I W. rewrite !low_mod, N.mul_mod_idemp_r, N.mul_assoc, <- N.mul_mod_idemp_l, I, N.mul_1_l by easy. now apply N.mod_small.
Qed.

Definition undo_round k0 k1 (words : N * N * N * N) :=
  let '(d0, d1, d2, d3) := words in
  let c0 := low (0x991A7CDB * d3) in
  let c2 := low (0x6D7CAE67 * d1) in
  (c0, N.lxor (N.lxor (high (0xCD9E8D57 * c2)) d0) k0, c2, N.lxor (N.lxor (high (0xD2511F53 * c0)) d2) k1).

Lemma round_inverse k0 k1 w : word k0 -> word k1 -> is_block w ->
  is_block (philox_round k0 k1 w) /\ is_block (undo_round k0 k1 w) /\
  undo_round k0 k1 (philox_round k0 k1 w) = w /\ philox_round k0 k1 (undo_round k0 k1 w) = w.
Proof.
  destruct w as [[[a b] c] d]. intros K0 K1 (A & B & C & D). unfold philox_round, undo_round, is_block.
  rewrite !product_undo, !xor_undo by easy.
  repeat split; repeat apply xor_word; try apply product_word; try apply low_word; easy.
Qed.

Lemma rounds_inverse n : forall k0 k1, word k0 -> word k1 -> exists undo, forall w, is_block w ->
  is_block (rounds n k0 k1 w) /\ is_block (undo w) /\ undo (rounds n k0 k1 w) = w /\ rounds n k0 k1 (undo w) = w.
Proof.
  induction n; intros k0 k1 K0 K1; [now exists (fun w => w)|]. cbn [rounds].
  destruct (IHn (low (k0 + 0x9E3779B9)) (low (k1 + 0xBB67AE85)) (low_word _) (low_word _)) as [undo U].
  exists (fun w => undo_round k0 k1 (undo w)). intros w W.
  destruct (round_inverse k0 k1 w K0 K1 W) as (R & _ & E & _), (U _ R) as (? & _ & -> & _).
  destruct (U w W) as (_ & V & _ & ?), (round_inverse k0 k1 _ K0 K1 V) as (_ & ? & _ & ->). easy.
Qed.

Definition counter_of (words : N * N * N * N) := let '(a, b, c, d) := words in a + 2 ^ 32 * (b + 2 ^ 32 * (c + 2 ^ 32 * d)).

Lemma words_of_counter c : c < 2 ^ 128 -> is_block (words_of c) /\ counter_of (words_of c) = c.
Proof. unfold is_block, words_of, counter_of, word. rewrite !low_mod, !high_div. lia. Qed.

Lemma digit a b : word a -> low (a + 2 ^ 32 * b) = a /\ high (a + 2 ^ 32 * b) = b.
Proof. unfold word. rewrite low_mod, high_div. lia. Qed.

Lemma counter_of_words w : is_block w -> counter_of w < 2 ^ 128 /\ words_of (counter_of w) = w.
Proof.
  destruct w as [[[a b] c] d]. intros (A & B & C & D). unfold words_of, counter_of. split; [unfold word in *; lia|].
  now rewrite (proj1 (digit a _ A)), (proj2 (digit a _ A)), (proj1 (digit b _ B)), (proj2 (digit b _ B)), (proj1 (digit c _ C)), (proj2 (digit c _ C)).
Qed.

Lemma philox_inverse seed : seed < 2 ^ 64 -> exists undo,
  (forall c, c < 2 ^ 128 -> is_block (philox seed c) /\ undo (philox seed c) = c) /\
  (forall b, is_block b -> undo b < 2 ^ 128 /\ philox seed (undo b) = b).
Proof.
  intros S. destruct (rounds_inverse 10 (low seed) (high seed) (low_word _)) as [undo U]; [unfold word; rewrite high_div; lia|].
  exists (fun b => counter_of (undo b)). unfold philox. split.
  - intros c [W E]%words_of_counter. now destruct (U _ W) as (? & _ & -> & _).
  - intros b (_ & [? ->]%counter_of_words & _ & ?)%U. easy.
Qed.
