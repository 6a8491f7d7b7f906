(** Lemmas for [stages_keep_their_elements]: what each stage but Shuffle gives, from
    what its inputs give. *)

From Coq Require Import Arith Bool Lia List ZArith.
From Sluice Require Import Element Pipeline Dataset DataTerms Reading ListFunctions.
Import ListNotations.

(** Reads an input, given [Y] on what it yields. *)
Tactic Notation "ends" constr(Y) := let Y' := fresh "Y'" in let C := fresh "Closed" in destruct (input_ends _ _ _ _ Y) as (-> & Y' & C).
Tactic Notation "goes_on" constr(Y) := let s' := fresh "s'" in let Y' := fresh "Y'" in destruct (input_gives _ _ _ _ _ _ Y) as (s' & -> & Y' & ? & ?).

Section AnySetting.
  Variable env : setting.
  Notation yields := (yields env).
  Notation gives := (gives env).
  Notation start := (Cursor 0 false (0, 0)%N 0 []).

  (** * Sources *)

  Lemma gives_in_turn p sh all :
    (forall c, read env p (State sh (Some c) []) = let (r, c) := next_of all c in (r, State sh (Some c) [])) ->
    forall c, exists t, yields p (State sh (Some c) []) (skipn (position c) all) t.
  Proof.
    intros R c. apply (yields_by env p (fun s xs => exists c, s = State sh (Some c) [] /\ xs = skipn (position c) all)); [|eauto].
    intros s xs (d & -> & ->). rewrite skipn_next, R. unfold next_of. destruct (nth_error _ _); [|easy]. eexists. split; [easy|]. now exists (advance d).
  Qed.

  Lemma range_gives first stop stride s : stride <> 0%Z -> gives (Pipeline (Range first stop stride) []) s (range first stop stride).
  Proof.
    intros S. apply (gives_in_turn _ _ (range first stop stride)) with (c := start). intros c. cbn [read step step_one]. rewrite short_of_stop by easy.
    unfold next_of, range. rewrite nth_error_map. destruct (Nat.ltb_spec (position c) (range_length first stop stride)).
    - now rewrite (nth_error_nth' _ 0), seq_nth by now rewrite ?seq_length.
    - now rewrite (proj2 (nth_error_None _ _)) by now rewrite seq_length.
  Qed.

  Lemma slices_gives components s : gives (Pipeline (Slices components) []) s (unstack components).
  Proof. apply (gives_in_turn _ _ (unstack components)) with (c := start). intros c. cbn [read step step_one]. now destruct (next_of _ _). Qed.

  Lemma random_starts sd s n (stream := fst (draw_seeds env sd (shared_of s))) :
    starts_with env (Pipeline (Random sd) []) s (map (fun k => number (Z.of_N (sample env stream k))) (seq 0 n)).
  Proof.
    unfold starts_with. rewrite map_length, seq_length. cbn [open seeds_of map_from]. fold stream. generalize 0 at 2 3.
    induction n; intros k; [easy|]. cbn [results seq map]. now rewrite <- IHn.
  Qed.

  (** * Stages with one input *)

  Section OneInput.
    Variable q : pipeline.
    Notation on st := (Pipeline st [q]).

    Lemma gather_yields n : forall s xs t, yields q s xs t -> exists s', yields q s' (skipn n xs) t /\
      gather (read env q) n s = (firstn n xs, if n <=? length xs then None else Some Ended, s').
    Proof.
      induction n; intros s [|e xs] t Y; cbn [gather]; eauto.
      - destruct (input_ends _ _ _ _ Y) as (-> & Y' & _). eauto.
      - destruct (input_gives _ _ _ _ _ _ Y) as (s1 & -> & (s' & Y' & ->)%IHn & _). eauto.
    Qed.

    (** [yields_by], for a stage whose generator and cache stay as they are. *)
    Lemma one_yields_by st sh (R : cursor -> state -> list element -> Prop) :
      match st with Concatenate | Zip | DirectedInterleave _ => False | _ => True end ->
      (forall c s xs, R c s xs -> let '(r, c', sh', s') := step_one env (open env q) (read env q) st (cardinality (on st)) c sh s in
         match xs with [] => r = Ended | e :: xs => r = Gave e /\ sh' = sh /\ R c' s' xs end) ->
      forall c s xs, R c s xs -> exists t, yields (on st) (State sh (Some c) [s]) xs t.
    Proof.
      intros One H c s xs Hs. apply (yields_by env _ (fun whole xs => exists c s, whole = State sh (Some c) [s] /\ R c s xs)); [|eauto].
      intros ? ys (d & u & -> & G%H). rewrite read_one by easy. destruct (step_one _ _ _ _ _ _ _ _) as [[[] ?] ?], ys; [easy|].
      destruct G as (-> & -> & G). eauto 6.
    Qed.

    Lemma take_gives count sh s xs : gives q s xs -> gives (on (Take count)) (over sh [s]) (take count xs).
    Proof.
      intros [t Y]. apply (one_yields_by (Take count) sh (fun c s ys => exists xs, (below (position c) count = true -> yields q s xs t) /\
        ys = take (option_map (fun k => k - position c) count) xs)); [easy| |exists xs; destruct count as [[|]|]; easy].
      clear. intros c s ? (xs & Y & ->). cbn [step_one]. destruct (below _ _) eqn:B.
      - specialize (Y eq_refl). destruct xs as [|e xs]; [ends Y; destruct count; cbn; now rewrite ?firstn_nil|]. goes_on Y.
        destruct count as [k|]; cbn [take option_map]; [apply Nat.ltb_lt in B; replace (k - position c) with (S (k - S (position c))) by lia|]; cbn; eauto.
      - assert (D := yields_dropped env q s). ends D. destruct count as [k|]; [|easy]. apply Nat.ltb_ge in B. cbn. now replace (k - position c) with 0 by lia.
    Qed.

    Lemma take_prefix sh s xs : starts_with env q s xs -> gives (on (Take (Some (length xs)))) (over sh [s]) xs.
    Proof.
      intros P. apply (one_yields_by (Take (Some (length xs))) sh (fun c s ys => position c + length ys = length xs /\ results env q (length ys) s = map Gave ys));
        [easy| |now destruct xs].
      clear. intros c s ys [L R]. cbn [step_one below]. destruct (Nat.ltb_spec (position c) (length xs)), ys as [|e ys]; cbn [length results map] in *; try lia.
      - unfold dropping_at_end. destruct (read env q s). injection R as -> R. cbn. repeat split; easy || lia.
      - assert (D := yields_dropped env q s). now ends D.
    Qed.

    Lemma skip_gives count sh s xs : gives q s xs -> gives (on (Skip count)) (over sh [s]) (skip count xs).
    Proof.
      intros [t Y]. apply (one_yields_by (Skip count) sh (fun c s ys => exists xs t, yields q s xs t /\ ys = skipn (match count, flag c with Some k, false => k | _, _ => 0 end) xs));
        [easy| |destruct count; [now exists xs, t | exists [], (drop s); split; [apply yields_dropped|easy]]].
      clear. intros c s ? (xs & t & Y & ->). cbn [step_one]. set (k := match count with Some _ => _ | _ => _ end).
      destruct (gather_yields k _ _ _ Y) as (u & U & ->). destruct (Nat.leb_spec k (length xs)); [|now rewrite skipn_all2 by lia].
      destruct (skipn k xs) as [|e ys]; [now ends U|]. goes_on U. repeat split. exists ys, t. now destruct count.
    Qed.

    Lemma batch_gives size d sh s xs : 0 < size -> Forall (fun rows => can_stack rows = true) (pieces size d xs) -> gives q s xs ->
      gives (on (Batch size d)) (over sh [s]) (map stack (pieces size d xs)).
    Proof.
      intros S F [t Y]. apply (one_yields_by (Batch size d) sh (fun c s ys => exists xs, yields q s xs t /\
        Forall (fun rows => can_stack rows = true) (pieces size d xs) /\ ys = map stack (pieces size d xs))); [easy| |now exists xs].
      clear - S. intros c s ? (xs & Y & F & ->). cbn [step_one]. destruct (gather_yields size _ _ _ Y) as (u & U & ->).
      destruct (Nat.leb_spec size (length xs)).
      - rewrite pieces_long in * by easy. apply Forall_cons_iff in F as [C F]. destruct (firstn size xs); [easy|]. rewrite C. cbn [map]. eauto 6.
      - rewrite pieces_short, ?firstn_all2, ?skipn_all2 in * by lia. destruct xs, d; try easy. apply Forall_inv in F. rewrite F.
        repeat split. exists []. now rewrite pieces_short.
    Qed.

    Lemma unbatch_next t xs : forall turns rows s, length xs < turns -> yields q s xs t -> Forall (fun e => can_unstack e = true) xs ->
      let '(r, rows', s') := unbatch (read env q) turns rows s in
      match rows ++ flat_map unstack xs with
      | [] => r = Ended
      | e :: ys => r = Gave e /\ exists xs', yields q s' xs' t /\ length xs' <= length xs /\ Forall (fun e => can_unstack e = true) xs' /\ ys = rows' ++ flat_map unstack xs'
      end.
    Proof.
      induction xs as [|x xs IH]; intros [|turns] [|e rows] s L Y F; try easy; cbn [unbatch app]; try (split; [easy|]; eexists; now eauto).
      - now ends Y.
      - goes_on Y. apply Forall_cons_iff in F as [-> F]. cbn [length flat_map] in *. specialize (IH turns (unstack x) s' ltac:(lia) Y' F).
        destruct (unbatch _ _ _ _) as [[] ?], (_ ++ _); [easy|]. destruct IH as (-> & ys & ? & ? & ?). eauto 6.
    Qed.

    Lemma unbatch_gives sh s xs : length xs < limit env -> Forall (fun e => can_unstack e = true) xs -> gives q s xs ->
      gives (on Unbatch) (over sh [s]) (flat_map unstack xs).
    Proof.
      intros L F [t Y]. apply (one_yields_by Unbatch sh (fun c s ys => exists xs, yields q s xs t /\ length xs < limit env /\
        Forall (fun e => can_unstack e = true) xs /\ ys = held c ++ flat_map unstack xs)); [easy| |now exists xs].
      clear. intros c s ? (xs & Y & L & F & ->). cbn [step_one]. generalize (unbatch_next t xs _ (held c) s L Y F).
      destruct (unbatch _ _ _ _) as [[] ?], (_ ++ _); [easy|]. intros (-> & ys & ? & ? & ? & ->). repeat split.
      exists ys. cbn. rewrite app_nil_r. repeat split; easy || lia.
    Qed.

    Lemma shard_gives shards index sh s xs : index < shards -> gives q s xs -> gives (on (Shard shards index)) (over sh [s]) (shard shards index xs).
    Proof.
      intros I [t Y]. apply (one_yields_by (Shard shards index) sh (fun c s ys => exists xs, yields q s xs t /\ ys = shard_from shards index (position c) xs));
        [easy| |now exists xs].
      clear - I. intros c s ? (xs & Y & ->). cbn [step_one]. rewrite shard_next by easy. set (gap := shard_gap _ _ _).
      destruct (gather_yields gap _ _ _ Y) as (u & U & ->). destruct (Nat.leb_spec gap (length xs)); [|now rewrite skipn_all2 by lia].
      destruct (skipn gap xs) as [|e ys]; [now ends U|]. goes_on U. eauto.
    Qed.

    (** ** Repeat *)

    Section Repeat.
      Variables (epoch : nat -> list element) (before : nat -> state).

      (** With [n] epochs to go, the present one included. *)
      Definition repeating n c s ys :=
        match n with
        | 0 => ys = []
        | S n => is_open s = true /\ exists xs, yields q s xs (before (S (position c))) /\ ys = xs ++ flat_map epoch (seq (S (position c)) n)
        end.

      Lemma start_repeating count c : (forall i, below i (Some count) = true -> yields q (open env q (before i)) (epoch i) (before (S i))) ->
        repeating (count - position c) c (open env q (before (position c))) (flat_map epoch (seq (position c) (count - position c))).
      Proof.
        intros E. destruct (count - position c) eqn:N; [easy|]. split; [apply open_is_open|].
        eexists. split; [apply E, Nat.ltb_lt; lia|easy].
      Qed.

      Lemma repeat_next count : (forall i, below i (Some count) = true -> yields q (open env q (before i)) (epoch i) (before (S i))) ->
        forall n c s ys, n = count - position c -> repeating n c s ys -> let '(r, c', s') := repeat_epochs (open env q) (read env q) n c s in
          match ys with [] => r = Ended | e :: ys => r = Gave e /\ repeating (count - position c') c' s' ys end.
      Proof.
        intros E. induction n; intros c s ys N R; [now rewrite R|]. destruct R as (O & [|e xs] & Y & ->); cbn [repeat_epochs app]; rewrite O.
        - ends Y. assert (M : n = count - position (advance c)) by (cbn; lia). apply IHn; [easy|]. rewrite M. now apply (start_repeating count (advance c)).
        - goes_on Y. rewrite <- N. cbn. eauto.
      Qed.

      Notation endless := (on (Repeat None)).

      Lemma endless_rest sh t xs : forall c s, flag c = true -> yields q s xs t -> exists c' s', flag c' = true /\ (is_open s = true -> is_open s' = true) /\ yields q s' [] t /\
        results env endless (length xs) (State sh (Some c) [s]) = map Gave xs /\ after_reads env endless (length xs) (State sh (Some c) [s]) = State sh (Some c') [s'].
      Proof.
        induction xs as [|e xs IH]; intros c s F Y; [now exists c, s|]. cbn [length results after_reads]. rewrite read_one by easy. cbn [step_one repeat_endlessly].
        destruct (input_gives _ _ _ _ _ _ Y) as (s1 & R & Y1 & O & O1). unfold ensure_open. rewrite O, R. cbn [fst snd].
        destruct (IH (with_flag true c) s1 eq_refl Y1) as (c' & s' & ? & ? & ? & -> & ->). exists c', s'. auto 6.
      Qed.

      (** The next read is the first of epoch [i]. *)
      Definition between i c s := is_open s = true /\ (s = open env q (before i) \/ flag c = true /\ yields q s [] (before i)).

      Lemma endless_epochs sh : (forall i, yields q (open env q (before i)) (epoch i) (before (S i))) -> (forall i, epoch i <> []) ->
        forall k i c s (xs := flat_map epoch (seq i k)), between i c s -> results env endless (length xs) (State sh (Some c) [s]) = map Gave xs.
      Proof.
        intros E N. induction k; intros i c s xs [O B]; [easy|]. subst xs. cbn [seq flat_map]. specialize (E i). specialize (N i).
        destruct (epoch i) as [|e xs]; [easy|]. destruct (input_gives _ _ _ _ _ _ E) as (s1 & R & Y1 & _ & O1).
        assert (exists c1, flag c1 = true /\ read env endless (State sh (Some c) [s]) = (Gave e, State sh (Some c1) [s1])) as (c1 & F1 & R1).
        { rewrite read_one by easy. cbn [step_one repeat_endlessly]. unfold ensure_open. rewrite O.
          destruct B as [->|[-> Y]]; [|ends Y; rewrite Closed]; rewrite R; eexists; now split; [|reflexivity]. }
        cbn [app length results map]. rewrite R1, app_length, results_add, map_app. cbn [fst snd].
        destruct (endless_rest sh _ xs c1 s1 F1 Y1) as (c' & s' & ? & ? & ? & -> & ->). rewrite IHk; [easy|]. split; auto.
      Qed.
    End Repeat.

    Lemma repeat_gives count sh s epoch : gives_epochs env q s (Some count) epoch -> gives (on (Repeat (Some count))) (over sh [s]) (first_epochs epoch count).
    Proof.
      intros (before & B & E). apply (one_yields_by (Repeat (Some count)) sh (fun c => repeating epoch before (count - position c) c)); [easy| |].
      - intros c u xs R. cbn [step_one]. generalize (repeat_next _ _ _ E _ _ _ _ eq_refl R). destruct (repeat_epochs _ _ _ _ _) as [[] ?], xs; easy.
      - generalize (start_repeating _ _ count start E). cbn [position]. rewrite B, open_drop. now destruct count.
    Qed.

    Lemma repeat_starts sh s epoch k : gives_epochs env q s None epoch -> (forall i, epoch i <> []) ->
      starts_with env (on (Repeat None)) (over sh [s]) (first_epochs epoch k).
    Proof.
      intros (before & B & E) N. apply (endless_epochs epoch before); auto. split; [apply open_is_open|]. left. now rewrite B, open_drop.
    Qed.

    (** ** Cache *)

    Lemma cache_reader sh all s : cache sh = Some all -> is_open s = false ->
      forall xs c, xs = skipn (position c) all -> yields (on Cache) (State sh (Some c) [s]) xs (State sh None [drop s]).
    Proof.
      intros C O. induction xs as [|e xs IH]; intros c X; rewrite skipn_next in X; destruct (nth_error _ _) eqn:N; try easy.
      - apply (yields_end _ _ _ (State sh (Some c) [s])). rewrite read_one by easy. cbn [step_one]. unfold next_of. now rewrite O, C, N.
      - injection X as -> X. eapply yields_next; [|apply (IH (advance c) X)]. rewrite read_one by easy. cbn [step_one]. unfold next_of. now rewrite O, C, N.
    Qed.

    Lemma cache_complete sh s all : cache sh = Some all -> yields (on Cache) (open env (on Cache) (over sh [s])) all (over sh [drop s]).
    Proof.
      intros C. cbn. rewrite C. change (input 0 [s]) with s. rewrite <- (drop_drop s) at 2. now apply (cache_reader sh all); [|apply drop_not_open|].
    Qed.

    Lemma cache_gives sh s xs : cache sh = None -> gives q s xs -> gives (on Cache) (over sh [s]) xs.
    Proof.
      intros C [t Y]. apply (yields_by env _ (fun whole ys => exists sh c s, whole = State sh (Some c) [s] /\ is_open s = true /\ yields q s ys t)).
      - clear. intros ? ys (sh & c & s & -> & O & Y). rewrite read_one by easy. cbn [step_one]. unfold write_cache. rewrite O.
        destruct Y as [? ? ->|? ? ? ? ? R Y]; [now destruct (cache sh)|]. rewrite R. apply gave_is_open in R as [_ R].
        destruct (match cardinality _ with Counted _ => _ | _ => _ end), (cache sh); eauto 8.
      - cbn. rewrite C. eauto 6 using open_is_open.
    Qed.

    (** The writer may complete the cache at its last element, and then only has the end to read. *)
    Lemma cache_writer all g : (forall n, cardinality q = Counted n -> length all <= n) ->
      forall s xs t, yields q s xs t -> is_open s = true -> forall c stored, stored = None /\ held c ++ xs = all \/ stored = Some all /\ xs = [] ->
      yields (on Cache) (State (Shared g stored) (Some c) [s]) xs (over (Shared g (Some all)) [t]).
    Proof.
      intros K. induction 1 as [s t R|s e s' xs t R Y IH]; intros O c stored H.
      - destruct H as [[-> H]|[-> _]]; [rewrite app_nil_r in H|]; eapply (yields_end _ _ _ (State _ (Some _) [t])); rewrite read_one by easy;
          cbn [step_one]; unfold write_cache; rewrite O, R; cbn [cache]; now rewrite ?H.
      - destruct H as [[-> H]|[]]; [|easy]. specialize (IH (proj2 (gave_is_open _ _ _ _ _ R))).
        destruct (match cardinality q with Counted n => length (held c ++ [e]) =? n | _ => false end) eqn:A;
          (eapply yields_next; [rewrite read_one by easy; cbn [step_one cardinality map hd]; unfold write_cache; now rewrite O, R, A|]); apply IH.
        + right. destruct (cardinality q) as [n| |]; try easy. apply Nat.eqb_eq in A. specialize (K n eq_refl).
          rewrite <- H, app_length in *. destruct xs; cbn in *; [easy|lia].
        + left. cbn. now rewrite app_nil_r, <- app_assoc.
    Qed.

    Lemma cache_repeats sh s xs : cache sh = None -> (forall n, cardinality q = Counted n -> length xs <= n) -> gives q s xs ->
      gives_epochs env (on Cache) (over sh [s]) None (fun _ => xs).
    Proof.
      destruct sh as [g stored]. cbn [cache]. intros -> K [t Y].
      assert (T : drop t = t) by (clear - Y; induction Y; auto using drop_drop).
      exists (fun i => if i =? 0 then drop (over (Shared g None) [s]) else over (Shared g (Some xs)) [t]). split; [easy|]. intros [|i] _.
      - cbn [Nat.eqb]. rewrite open_drop. apply (cache_writer xs g K _ _ _ Y (open_is_open _ _ _)). now left.
      - cbn [Nat.eqb]. rewrite <- T at 2. now apply cache_complete.
    Qed.
  End OneInput.

  (** * Stages with several inputs *)

  Lemma concatenate_gives a b sh s u xs ys : gives a s xs -> gives b u ys -> gives (Pipeline Concatenate [a; b]) (over sh [s; u]) (xs ++ ys).
  Proof.
    intros [t X] [v Y]. rewrite <- open_drop in Y.
    apply (yields_by env _ (fun whole zs => exists c s' u', whole = State sh (Some c) [s'; u'] /\
      (position c = 0 /\ u' = drop u /\ (exists xs, yields a s' xs t /\ zs = xs ++ ys) \/ position c = 1 /\ yields b u' zs v))).
    - clear X. intros ? zs (c & s' & u' & -> & [(P & -> & xs' & X & ->)|[P Z]]); cbn [read step]; rewrite P; cbn [Nat.sub concatenate advance with_position position];
        rewrite P; unfold input; cbn [nth map replace Nat.eqb].
      + destruct X as [? ? ->|? ? ? ? ? -> X]; cbn [app nth]; [destruct Y as [? ? ->|? ? ? ? ? -> Y]; [easy|]|]; eexists; (split; [reflexivity|]); do 3 eexists; (split; [reflexivity|]).
        * right. cbn. now rewrite P.
        * left. eauto.
      + destruct Z as [? ? ->|? ? ? ? ? -> Z]; [easy|]. eauto 10.
    - do 3 eexists. split; [reflexivity|]. left. eauto.
  Qed.

  Section SeveralInputs.
    Variable inputs : list pipeline.
    Notation reader := (fun i => nth i (map (read env) inputs) (pair Ended)).

    (** [xs] tells the results of the next [reads] reads. *)
    Definition supplies reads q s xs := (exists t, yields q s xs t) \/ reads <= length xs /\ results env q (length xs) s = map Gave xs.

    Definition all_supply (reads : nat -> nat) states (all : list (list element)) := length states = length inputs /\ length all = length inputs /\
      forall i q, nth_error inputs i = Some q -> supplies (reads i) q (input i states) (nth i all []).

    Lemma fewer_reads reads reads' states all : all_supply reads states all -> (forall i, reads' i <= reads i) -> all_supply reads' states all.
    Proof. intros (? & ? & A) L. repeat split; try easy. intros i q [|[]]%A; [now left|right]. specialize (L i). split; easy || lia. Qed.

    Lemma read_input_at reads states all i : all_supply reads states all -> i < length inputs -> 0 < reads i -> exists s,
      dropping_at_end (reader i) (input i states) = (head_result (nth i all []), s) /\
      is_open s = (if nth i all [] then false else true) /\ forall q, nth_error inputs i = Some q -> supplies (reads i - 1) q s (tl (nth i all [])).
    Proof.
      intros (_ & _ & A) I%nth_error_Some P. destruct (nth_error inputs i) as [q|] eqn:N; [|easy]. unfold supplies.
      rewrite (nth_error_nth _ _ _ (map_nth_error _ _ _ N)). destruct (A i q N) as [[t Y]|[L R]], (nth i all []); cbn [length results map] in *; [| |lia|].
      - destruct (input_ends _ _ _ _ Y) as (-> & ? & ?). exists t. repeat split; [easy|]. intros ? [= <-]. eauto.
      - destruct (input_gives _ _ _ _ _ _ Y) as (s & -> & ? & _ & ?). exists s. repeat split; [easy|]. intros ? [= <-]. eauto.
      - unfold dropping_at_end. destruct (read env q _) as [r s] eqn:E. injection R as -> R. exists s. repeat split; [now apply gave_is_open in E|].
        intros ? [= <-]. right. split; [cbn; lia|easy].
    Qed.

    Lemma zip_reads n states all : all_supply (fun _ => n) states all -> 0 < n -> exists states',
      zip reader states = (fold_right join (Gave []) (map head_result all), states') /\
      (Forall (fun l => l <> []) all -> all_supply (fun _ => n - 1) states' (map (@tl _) all)).
    Proof.
      intros A P. assert (R := fun i I => read_input_at _ states all i A I P). destruct A as (LS & LA & _). unfold zip. set (l := map_from _ _ _).
      assert (LF := split_length_l l). assert (LR := split_length_r l). assert (N := fun i => split_nth l i (Ended, input 0 [])).
      destruct (split l) as [parts after]. cbn [fst snd] in *. subst l. rewrite map_from_length in *.
      assert (E : forall i, i < length inputs -> dropping_at_end (reader i) (input i states) = (nth i parts Ended, input i after)).
      { intros i I. unfold input at 2. rewrite <- N. symmetry. apply (nth_map_from (fun i => dropping_at_end (reader i)) _ _ 0), nth_error_nth'. lia. }
      eexists. split.
      - do 2 f_equal. apply (nth_ext _ _ Ended (head_result [])); [rewrite map_length; lia|]. intros i I.
        destruct (R i) as (s & D & _); [lia|]. rewrite E in D by lia. rewrite map_nth. congruence.
      - intros F. rewrite (proj2 (forallb_forall _ _)).
        + repeat split; rewrite ?map_length; try lia. intros i q Q. assert (I : i < length inputs) by (apply nth_error_Some; congruence).
          destruct (R i I) as (s & D & _ & Y). rewrite E in D by easy. injection D as _ ->. rewrite (map_nth (@tl _) all []). auto.
        + intros ? (i & I & <-)%(In_nth _ _ (input 0 [])). destruct (R i) as (s & D & O & _); [lia|]. rewrite E in D by lia. injection D as _ <-.
          rewrite Forall_nth in F. specialize (F i [] ltac:(lia)). now destruct (nth i all []).
    Qed.

    Lemma read_at_supplies reads states all i : all_supply reads states all -> i < length inputs -> 0 < reads i -> exists states',
      read_at reader i states = (head_result (nth i all []), states') /\
      all_supply (fun j => if j =? i then reads i - 1 else reads j) states' (replace i (tl (nth i all [])) all) /\
      forall j, is_open (input j states') = if j =? i then if nth i all [] then false else true else is_open (input j states).
    Proof.
      intros A I P. unfold read_at. destruct (read_input_at _ _ _ i A I P) as (s & -> & O & Y). destruct A as (LS & LA & A). apply Nat.ltb_lt in I.
      eexists. repeat split; rewrite ?replace_length; auto; intros j; unfold input; rewrite !nth_replace, ?LS, ?LA, I, andb_true_r;
        destruct (Nat.eqb_spec j i) as [->|]; auto. apply A.
    Qed.

    Lemma not_open_has_nothing reads states all i : all_supply reads states all -> is_open (input i states) = false -> nth i all [] = [].
    Proof.
      intros (_ & L & A) C. destruct (nth_error inputs i) as [q|] eqn:N; [|apply nth_error_None in N; apply nth_overflow; lia].
      destruct (A i q N) as [[t Y]|[_ R]]; [now apply yields_not_open in Y|]. destruct (nth i all []); [easy|].
      cbn [length results] in R. now rewrite read_not_open in R.
    Qed.

    (** [spare] is how many reads the inputs can supply beyond those that give the result. *)
    Definition directing spare stop states indices all :=
      all_supply (fun _ => length indices + spare) states (map (fun i => number (Z.of_nat i)) indices :: all) /\ Forall (fun i => i < length all) indices /\
      (stop = true -> forall i, i < length all -> is_open (input (S i) states) = true).

    Definition directed_rightly spare stop most (out : result * list state) ys :=
      match ys with
      | [] => 0 < spare -> fst out = Ended
      | e :: ys => fst out = Gave e /\ exists indices all, directing spare stop (snd out) indices all /\ length indices <= most /\ ys = choose stop indices all
      end.

    Lemma interleave_next spare stop all most indices : forall turns states, length indices < turns -> length indices <= most ->
      directing spare stop states indices all -> directed_rightly spare stop most (interleave reader turns stop states) (choose stop indices all).
    Proof.
      induction indices as [|i indices IH]; intros [|turns] states L M (A & F & O); try easy; cbn [interleave choose length] in *;
        assert (LA := proj1 (proj2 A)); cbn [length] in LA; [intros Spare|]; destruct (read_at_supplies _ _ _ 0 A) as (s1 & -> & A1 & O1); try lia; [easy|].
      cbn [nth map head_result tl replace] in *. apply Forall_cons_iff in F as [I F]. unfold selected, number at 1.
      rewrite (proj1 A1), (proj2 (Z.leb_le _ _)), (proj2 (Z.ltb_lt _ _)), Nat2Z.id by lia. cbn [andb].
      destruct (is_open (input (S i) s1)) eqn:Open.
      - destruct (read_at_supplies _ _ _ (S i) A1) as (s2 & -> & A2 & O2); [lia|cbn; lia|].
        apply fewer_reads with (reads' := fun _ => length indices + spare) in A2; [|intros j; destruct (j =? S i), (j =? 0); cbn; lia].
        cbn [nth replace] in *. destruct (nth i all []) as [|e rest] eqn:N; cbn [head_result tl] in *.
        + rewrite <- N, replace_same in A2. destruct stop; [easy|]. destruct (existsb _ _) eqn:X; cbn [orb negb]; [apply IH; [lia|lia|now split]|].
          rewrite choose_nothing; [easy|]. intros j. apply (not_open_has_nothing _ _ _ (S j) A2). destruct s2 as [|? s2]; [easy|].
          unfold input. cbn [nth tl] in *. destruct (le_lt_dec (length s2) j); [now rewrite nth_overflow | now apply existsb_nth].
        + split; [easy|]. exists indices, (replace i rest all). split; [|auto with arith]. split; [easy|]. rewrite replace_length. split; [easy|].
          intros Stop j J. cbn [snd]. rewrite O2, O1. destruct (S j =? S i); cbn; auto.
      - assert (N := not_open_has_nothing _ _ _ _ A1 Open). cbn [nth] in N. rewrite N. destruct stop; [rewrite O1 in Open; cbn in Open; now rewrite O in Open|].
        apply IH; [lia|lia|]. split; [|easy]. apply (fewer_reads _ _ _ _ A1). intros []; cbn; lia.
    Qed.

    Lemma all_open st sh reads states all : (forall i, opens_input st sh i = true) -> all_give env reads inputs states all ->
      all_supply (fun _ => reads) (inputs_of (open env (Pipeline st inputs) (over sh states))) all.
    Proof.
      intros O [L G]. cbn. repeat split; [apply map_from_length|easy|]. intros i q N. rewrite (input_map_from _ _ _ _ N), O. now apply G.
    Qed.

    Lemma zip_gives reads sh states xs others (zs := zip_all xs others) : length zs <= reads -> all_give env reads inputs states (xs :: others) ->
      starts_with env (Pipeline Zip inputs) (over sh states) zs /\ (length zs < reads -> gives (Pipeline Zip inputs) (over sh states) zs).
    Proof.
      intros L G%(all_open Zip sh); [|easy].
      apply (starts_by env _ _ (fun s ys => exists states xs others, s = State sh (Some start) states /\
        all_supply (fun _ => length ys + (reads - length zs)) states (xs :: others) /\ ys = zip_all xs others)).
      - clearbody zs. clear. intros ? ys (states & xs & others & -> & A & Y). cbn [read step]. destruct (zip_all_next others xs) as [H T]. rewrite <- Y in H, T.
        destruct ys; [intros L|]; destruct (zip_reads _ _ _ A) as (after & -> & A'); try (cbn; lia); rewrite H; [easy|].
        destruct T as [F T]; [easy|]. eexists. split; [reflexivity|]. do 3 eexists. split; [reflexivity|]. split; [|exact T]. apply (fewer_reads _ _ _ _ (A' F)). cbn. lia.
      - eexists _, xs, others. split; [reflexivity|]. split; [|easy]. apply (fewer_reads _ _ _ _ G). lia.
    Qed.

    Lemma interleave_gives reads stop sh states indices all (p := Pipeline (DirectedInterleave stop) inputs) :
      length indices < limit env -> length indices <= reads -> Forall (fun i => i < length all) indices ->
      all_give env reads inputs states (map (fun i => number (Z.of_nat i)) indices :: all) ->
      starts_with env p (over sh states) (choose stop indices all) /\ (length indices < reads -> gives p (over sh states) (choose stop indices all)).
    Proof.
      intros L R F G%(all_open (DirectedInterleave stop) sh); [|easy]. subst p. set (most := length indices) in *.
      apply (starts_by env _ _ (fun s zs => exists states indices all, s = State sh (Some start) states /\ directing (reads - most) stop states indices all /\
        length indices <= most /\ zs = choose stop indices all)).
      - clearbody most. clear - L. intros ? ? (states & indices & all & -> & D & M & ->). cbn [read step].
        generalize (interleave_next _ stop all most indices (limit env) states ltac:(lia) M D).
        destruct (interleave _ _ _ _) as [r after], (choose _ _ _); cbn; [intros E ?; apply E; lia|]. intros (-> & later & rest & ?). eauto 8.
      - eexists _, indices, all. split; [reflexivity|]. split; [|easy]. split; [apply (fewer_reads _ _ _ _ G); lia|]. split; [easy|]. intros _ i I.
        destruct (nth_error inputs (S i)) eqn:N; [rewrite (input_map_from _ _ _ _ N); apply open_is_open|].
        apply nth_error_None in N. destruct G as (_ & G & _). cbn in G. lia.
    Qed.
  End SeveralInputs.
End AnySetting.
