(** Lemmas on opening, reading and dropping that hold for every stage. *)

From Coq Require Import Arith Bool Lia List.
From Sluice Require Import Element Pipeline Dataset DataTerms.
Import ListNotations.

(** * Lists *)

Lemma map_from_length {A B} (f : nat -> A -> B) l : forall k, length (map_from f k l) = length l.
Proof. induction l; cbn; auto. Qed.

Lemma nth_map_from {A B} (f : nat -> A -> B) d l : forall k i x, nth_error l i = Some x -> nth i (map_from f k l) d = f (k + i) x.
Proof.
  induction l; intros k [|i] x; try easy; cbn; [intros [= ->]; now rewrite Nat.add_0_r|].
  rewrite <- Nat.add_succ_comm. apply IHl.
Qed.

Lemma input_map_from {A} (f : nat -> A -> state) l i x : nth_error l i = Some x -> input i (map_from f 0 l) = f i x.
Proof. apply nth_map_from. Qed.

Lemma map_from_eq {A} (f : nat -> A -> state) l states : length states = length l ->
  (forall i x, nth_error l i = Some x -> f i x = input i states) -> map_from f 0 l = states.
Proof.
  intros L E. eapply nth_ext; rewrite map_from_length; [easy|]. intros i I%nth_error_Some.
  destruct (nth_error l i) eqn:N; [|easy]. rewrite (nth_map_from _ (State (Shared 0 None) None []) _ _ _ _ N). now apply E.
Qed.

Lemma replace_length {A} (x : A) l : forall i, length (replace i x l) = length l.
Proof. induction l; intros []; cbn; auto. Qed.

Lemma replace_same {A} (d : A) l : forall i, replace i (nth i l d) l = l.
Proof. induction l; intros []; cbn; congruence. Qed.

Lemma nth_replace {A} (x d : A) l : forall i j, nth j (replace i x l) d = if (j =? i) && (i <? length l) then x else nth j l d.
Proof. induction l; intros [|i] [|j]; try easy; [now destruct (_ =? _) | apply IHl]. Qed.

Lemma skipn_next {A} n : forall l : list A, skipn n l = match nth_error l n with Some e => e :: skipn (S n) l | None => [] end.
Proof. induction n; intros [|x l]; try easy. apply IHn. Qed.

Lemma skipn_add {A} m n : forall l : list A, skipn (m + n) l = skipn n (skipn m l).
Proof. induction m; intros [|x l]; cbn; now rewrite ?skipn_nil. Qed.

(** * Trees *)

Lemma pipeline_induction (P : pipeline -> Prop) :
  (forall st inputs, (forall i q, nth_error inputs i = Some q -> P q) -> P (Pipeline st inputs)) -> forall p, P p.
Proof.
  intros H. fix IH 1. intros [st inputs]. apply H. induction inputs as [|x l L]; intros [|i] q; try discriminate.
  - intros [= <-]. apply IH.
  - apply L.
Qed.

Lemma drop_drop : forall s, drop (drop s) = drop s.
Proof. fix IH 1. intros [sh c l]. cbn. f_equal. induction l; cbn; f_equal; auto. Qed.

Lemma input_drop i l : input i (map drop l) = drop (input i l).
Proof. unfold input. now rewrite <- (map_nth drop). Qed.

Lemma drop_not_open s : is_open (drop s) = false.
Proof. now destruct s. Qed.

Section AnySetting.
  Variable env : setting.
  Notation yields := (yields env).

  Lemma open_is_open p s : is_open (open env p s) = true.
  Proof. now destruct p. Qed.

  Lemma open_drop p : forall s, open env p (drop s) = open env p s.
  Proof.
    induction p as [st inputs IH] using pipeline_induction. intros [sh c l]. cbn [open drop shared_of inputs_of]. f_equal.
    apply map_from_eq; [apply map_from_length|]. intros i q N. rewrite (input_map_from _ _ _ _ N), input_drop.
    destruct (opens_input _ _ _); eauto using drop_drop.
  Qed.

  Lemma read_not_open p s : is_open s = false -> read env p s = (Ended, s).
  Proof. now destruct p, s as [? [] ?]. Qed.

  Lemma read_is_open p s : is_open (snd (read env p s)) = is_open s.
  Proof. destruct p, s as [? [] ?]; [|easy]. cbn [read]. now destruct (step _ _ _ _ _ _ _ _) as [[[] ?] ?]. Qed.

  Lemma gave_is_open p s e s' : read env p s = (Gave e, s') -> is_open s = true /\ is_open s' = true.
  Proof. intros R. generalize (read_is_open p s) (read_not_open p s). rewrite R. destruct (is_open s); [easy|]. now intros _ H%(fun H => H eq_refl). Qed.

  Lemma yields_dropped p s : yields p (drop s) [] (drop s).
  Proof. rewrite <- (drop_drop s) at 2. apply yields_end, read_not_open, drop_not_open. Qed.

  Lemma yields_not_open p s xs t : yields p s xs t -> is_open s = false -> xs = [] /\ t = drop s.
  Proof. intros Y C. destruct Y as [s t R|s e s' xs t R]; rewrite read_not_open in R by easy; now inversion R. Qed.

  (** What a stage sees of an input that yields [xs]. *)
  Lemma input_ends p s t : yields p s [] t -> dropping_at_end (read env p) s = (Ended, t) /\ yields p t [] t /\ is_open t = false.
  Proof. inversion 1 as [? ? R|]; subst. unfold dropping_at_end. rewrite R. auto using yields_dropped, drop_not_open. Qed.

  Lemma input_gives p s e xs t : yields p s (e :: xs) t ->
    exists s', dropping_at_end (read env p) s = (Gave e, s') /\ yields p s' xs t /\ is_open s = true /\ is_open s' = true.
  Proof. inversion 1 as [|? ? s' ? ? R]; subst. exists s'. unfold dropping_at_end. rewrite R. eauto using gave_is_open. Qed.

  (** To show that a state yields a list, relate states to what they have left to give. *)
  Lemma yields_by p (R : state -> list element -> Prop) :
    (forall s xs, R s xs -> match xs with [] => fst (read env p s) = Ended | e :: xs => exists s', read env p s = (Gave e, s') /\ R s' xs end) ->
    forall xs s, R s xs -> exists t, yields p s xs t.
  Proof.
    intros H. induction xs as [|e xs IH]; intros s Hs%H.
    - destruct (read env p s) as [r t] eqn:E. cbn in Hs. subst. eauto using yields_end.
    - destruct Hs as (s' & E & [t Y]%IH). eauto using yields_next.
  Qed.

  Lemma results_add p n : forall m s, results env p (n + m) s = results env p n s ++ results env p m (after_reads env p n s).
  Proof. induction n; intros; cbn [Nat.add results after_reads app]; now rewrite ?IHn. Qed.

  Lemma after_reads_add p n : forall m s, after_reads env p (n + m) s = after_reads env p m (after_reads env p n s).
  Proof. induction n; intros; cbn [Nat.add after_reads]; auto. Qed.

  Lemma yields_results p xs : forall s t, yields p s xs t <->
    results env p (S (length xs)) s = map Gave xs ++ [Ended] /\ t = drop (after_reads env p (S (length xs)) s).
  Proof.
    induction xs as [|e xs IH]; intros s t; split.
    - inversion 1 as [? ? R|]; subst. cbn [length results after_reads]. now rewrite R.
    - cbn [length results after_reads]. intros [[= E] ->]. apply yields_end. rewrite <- E. apply surjective_pairing.
    - inversion 1 as [|? ? ? ? ? R Y]; subst. apply IH in Y as [Y ->]. cbn [length map app]. rewrite <- Y. cbn [results after_reads]. now rewrite R.
    - intros [[= E R] ->]. apply yields_next with (snd (read env p s)); [rewrite <- E; apply surjective_pairing | now apply IH].
  Qed.

  Lemma yields_of_results p xs : forall s, results env p (length xs) s = map Gave xs ->
    fst (read env p (after_reads env p (length xs) s)) = Ended -> exists t, yields p s xs t.
  Proof.
    intros s R E. eexists. apply yields_results. split; [|reflexivity]. rewrite <- Nat.add_1_r, results_add, R. cbn [results]. now rewrite E.
  Qed.

  (** [yields_by], where the end is known to follow only if [ends]. *)
  Lemma starts_by p (ends : Prop) (R : state -> list element -> Prop) :
    (forall s xs, R s xs -> match xs with [] => ends -> fst (read env p s) = Ended | e :: xs => exists s', read env p s = (Gave e, s') /\ R s' xs end) ->
    forall xs s, R s xs -> results env p (length xs) s = map Gave xs /\ (ends -> exists t, yields p s xs t).
  Proof.
    intros H. induction xs as [|e xs IH]; intros s Hs%H; [split; auto using yields_of_results|].
    destruct Hs as (s' & E & [Rs Y]%IH). cbn [length results]. rewrite E. cbn [fst snd]. rewrite Rs. split; [easy|]. intros [t ?]%Y. eauto using yields_next.
  Qed.

  (** A read of a stage with one input, in terms of [step_one]. *)
  Lemma read_one st q sh c s : match st with Concatenate | Zip | DirectedInterleave _ => False | _ => True end ->
    read env (Pipeline st [q]) (State sh (Some c) [s]) =
    let '(r, c, sh, s) := step_one env (open env q) (read env q) st (cardinality (Pipeline st [q])) c sh s in (r, State sh (Some c) [s]).
  Proof.
    destruct st; try easy; intros _; cbn [read step map nth input]; now destruct (step_one _ _ _ _ _ _ _ _) as [[[] ?] ?].
  Qed.
End AnySetting.
