(** A counter-based stream of samples, as TensorFlow reads it: a 128-bit counter
    names a block of four samples, and the unused part of the last block is kept.
    Skipping is arithmetic on the counter. The proofs hold for any block function. *)

From Coq Require Import Lia List NArith.
Import ListNotations.
Local Open Scope N_scope.

Record stream := Stream { counter : N; unused : list N }.

Definition wrap (n : N) := n mod 2 ^ 128.

Section AnyBlock.
  Variable block : N -> N * N * N * N.

  Definition draw (s : stream) : N * stream :=
    match unused s with
    | x :: rest => (x, Stream (counter s) rest)
    | [] => let '(a, b, c, d) := block (counter s) in (a, Stream (wrap (counter s + 1)) [b; c; d])
    end.

  (** The next [n] samples, and the stream after drawing them. *)
  Fixpoint samples (n : nat) s := match n with O => [] | S n => fst (draw s) :: samples n (snd (draw s)) end.
  Fixpoint after (n : nat) s := match n with O => s | S n => after n (snd (draw s)) end.

  (** Computes at most one block, however large [n] is. *)
  Definition skip (n : N) (s : stream) : stream :=
    let have := N.of_nat (length (unused s)) in
    if n <=? have then Stream (counter s) (skipn (N.to_nat n) (unused s))
    else after (N.to_nat ((n - have) mod 4)) (Stream (wrap (counter s + (n - have) / 4)) []).

  Definition start (seed2 : N) := Stream (wrap (seed2 * 2 ^ 64)) [].

  Lemma after_add n : forall m s, after (n + m) s = after m (after n s).
  Proof. induction n; cbn; auto. Qed.

  Lemma after_unused n : forall c l, (n <= length l)%nat -> after n (Stream c l) = Stream c (skipn n l).
  Proof. induction n; intros c [|x l] H; cbn in *; try easy. apply IHn. lia. Qed.

  Lemma after_blocks k c : wrap c = c -> after (N.to_nat (4 * k)) (Stream c []) = Stream (wrap (c + k)) [].
  Proof.
    intros W. induction k as [|k IH] using N.peano_ind; [now rewrite N.add_0_r, W|].
    replace (N.to_nat (4 * N.succ k)) with (N.to_nat (4 * k) + 4)%nat by lia.
    rewrite after_add, IH. cbn [after]. unfold draw at 4. cbn [unused counter].
    destruct (block _) as [[[? ?] ?] ?]. cbn [draw snd unused counter]. f_equal.
    unfold wrap. rewrite N.add_mod_idemp_l by easy. f_equal. lia.
  Qed.

  Lemma skip_after n s : wrap (counter s) = counter s -> skip n s = after (N.to_nat n) s.
  Proof.
    destruct s as [c l]. unfold skip. cbn [counter unused]. intros W.
    destruct (N.leb_spec n (N.of_nat (length l))); [now rewrite after_unused by lia|].
    assert (E : Stream c [] = after (length l) (Stream c l)) by now rewrite after_unused, skipn_all.
    rewrite <- after_blocks, E, <- !after_add by easy.
    f_equal. pose proof (N.div_mod (n - N.of_nat (length l)) 4). lia.
  Qed.
End AnyBlock.

(** * Philox4x32 with 10 rounds, which the generated runs draw from *)

Definition low (x : N) := N.land x 0xFFFFFFFF.
Definition high (x : N) := N.shiftr x 32.

Definition word x := x < 2 ^ 32.
Definition is_block (words : N * N * N * N) := let '(a, b, c, d) := words in word a /\ word b /\ word c /\ word d.
Definition words_of c := (low c, low (high c), low (high (high c)), high (high (high c))).

Definition philox_round k0 k1 (words : N * N * N * N) :=
  let '(c0, c1, c2, c3) := words in
  let p := 0xD2511F53 * c0 in
  let q := 0xCD9E8D57 * c2 in
  (N.lxor (N.lxor (high q) c1) k0, low q, N.lxor (N.lxor (high p) c3) k1, low p).

Fixpoint rounds (n : nat) k0 k1 words :=
  match n with
  | O => words
  | S n => rounds n (low (k0 + 0x9E3779B9)) (low (k1 + 0xBB67AE85)) (philox_round k0 k1 words)
  end.

Definition philox seed c := rounds 10 (low seed) (high seed) (words_of c).

(** Sample [i] of the stream of a pair of seeds. *)
Definition philox_sample (seeds : N * N) (i : nat) :=
  fst (draw (philox (fst seeds)) (skip (philox (fst seeds)) (N.of_nat i) (start (snd seeds)))).
