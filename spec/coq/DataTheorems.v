(** Everything that is proved of datasets, counters, optionals and Philox. To trust
    a statement, read it with the definitions in Element.v, Pipeline.v, Dataset.v,
    Checkpoint.v, DataTerms.v, Counter.v, Optional.v and Stream.v; Coq checks the
    rest. spec/verify treats this file as it does Theorems.v.

    [env] is any source of samples and any limit on loops. [q] is any pipeline, and [s]
    any state of its generators and caches. [sh] is any state of the last stage's own. *)

From Coq Require Import Lia List NArith Permutation ZArith.
From Sluice Require Import Stream Bijection Counter Optional.
From Sluice Require Import Element Pipeline Dataset Checkpoint DataTerms Reading Fitting ListFunctions StageFacts Shuffling CheckpointFacts.
Import ListNotations.

(** [gives], in which the next theorems are stated, is about the results of reads. *)
Theorem gives_means_reads env p s xs :
  gives env p s xs <-> results env p (S (length xs)) (open env p s) = map Gave xs ++ [Ended].
Proof. split; [now intros [t Y%yields_results] | eexists; now apply yields_results]. Qed.

(** A pipeline that ends from every state has any number of epochs, each of which is as
    its single passes are. So what is proved of [gives] can be used for [gives_epochs]. *)
Theorem finite_pipelines_have_epochs env q (P : list element -> Prop) :
  (forall s, fits q s -> exists xs, gives env q s xs /\ P xs) ->
  forall count s, fits q s -> exists epoch, gives_epochs env q s (Some count) epoch /\ forall i, i < count -> P (epoch i).
Proof. apply have_epochs. Qed.

(** * Shuffles *)

(** The first [k] epochs come one after the other, each a permutation of what the input
    gave in that epoch, and after the last comes the end. Count 1 is the plain shuffle,
    and any other the fused ShuffleAndRepeat, which therefore never mixes epochs. *)
Theorem shuffle_permutes_any_input env q s size count seeds sh epoch k (p := Pipeline (Shuffle size count seeds) [q]) :
  gives_epochs env q s count epoch -> can_shuffle env size count epoch -> match count with Some most => k <= most | None => True end ->
  exists orders, Forall2 (@Permutation _) (map epoch (seq 0 k)) orders /\
    starts_with env p (over sh [s]) (concat orders) /\ (count = Some k -> gives env p (over sh [s]) (concat orders)).
Proof.
  intros (before & B & E) C K. apply permutes with before; auto. intros i I. destruct count; [apply Nat.ltb_lt; lia|easy].
Qed.

(** Output [i], counting from 0, is one of the first [i + size] elements of an epoch of the input. *)
Theorem shuffle_window env q s size count seeds sh epoch n i e (p := Pipeline (Shuffle size count seeds) [q]) :
  gives_epochs env q s count epoch -> can_shuffle env size count epoch ->
  nth_error (results env p n (open env p (over sh [s]))) i = Some (Gave e) ->
  exists k, below k count = true /\ In e (firstn (i + size) (epoch k)).
Proof. intros (before & B & E) C. now apply window with before. Qed.

(** * The other stages *)

(** Each stage gives its function of the lists that its inputs give. A conclusion is in
    the same terms as a hypothesis, so the clauses can be chained. *)
Theorem stages_keep_their_elements env sh
    (stage_gives := fun st inputs states => gives env (Pipeline st inputs) (over sh states))
    (stage_starts_with := fun st inputs states => starts_with env (Pipeline st inputs) (over sh states)) :
  (* Sources. *)
  (forall start stop stride, stride <> 0%Z -> stage_gives (Range start stop stride) [] [] (range start stop stride)) /\
  (forall components, stage_gives (Slices components) [] [] (unstack components)) /\
  (forall seeds n, let stream := fst (draw_seeds env seeds sh) in
     stage_starts_with (Random seeds) [] [] (map (fun k => number (Z.of_N (sample env stream k))) (seq 0 n))) /\
  (* One pass over one input. *)
  (forall q s xs, gives env q s xs ->
     (forall count, stage_gives (Take count) [q] [s] (take count xs)) /\
     (forall count, stage_gives (Skip count) [q] [s] (skip count xs)) /\
     (forall shards index, index < shards -> stage_gives (Shard shards index) [q] [s] (shard shards index xs)) /\
     (forall size d, 0 < size -> Forall (fun rows => can_stack rows = true) (pieces size d xs) ->
        stage_gives (Batch size d) [q] [s] (map stack (pieces size d xs))) /\
     (length xs < limit env -> Forall (fun e => can_unstack e = true) xs -> stage_gives Unbatch [q] [s] (flat_map unstack xs)) /\
     (cache sh = None -> stage_gives Cache [q] [s] xs)) /\
  (* An input that need not end, or is not read. *)
  (forall q s xs, starts_with env q s xs -> stage_gives (Take (Some (length xs))) [q] [s] xs) /\
  (forall q s xs, cache sh = Some xs -> stage_gives Cache [q] [s] xs) /\
  (* Several passes. *)
  (forall q s count epoch, gives_epochs env q s (Some count) epoch -> stage_gives (Repeat (Some count)) [q] [s] (first_epochs epoch count)) /\
  (forall q s epoch k, gives_epochs env q s None epoch -> (forall i, epoch i <> []) -> stage_starts_with (Repeat None) [q] [s] (first_epochs epoch k)) /\
  (* Two inputs. *)
  (forall q s xs q' s' ys, gives env q s xs -> gives env q' s' ys -> stage_gives Concatenate [q; q'] [s; s'] (xs ++ ys)) /\
  (* Several inputs, which need not end. The end is known to follow if there is a read to spare. *)
  (forall reads inputs states xs others, let zs := zip_all xs others in
     length zs <= reads -> all_give env reads inputs states (xs :: others) ->
     stage_starts_with Zip inputs states zs /\ (length zs < reads -> stage_gives Zip inputs states zs)) /\
  (forall reads stop inputs states indices lists, let zs := choose stop indices lists in
     length indices < limit env -> length indices <= reads -> Forall (fun i => i < length lists) indices ->
     all_give env reads inputs states (map (fun i => number (Z.of_nat i)) indices :: lists) ->
     stage_starts_with (DirectedInterleave stop) inputs states zs /\ (length indices < reads -> stage_gives (DirectedInterleave stop) inputs states zs)).
Proof.
  subst stage_gives stage_starts_with. cbv beta zeta. repeat (apply conj || intro);
    auto using range_gives, slices_gives, take_gives, skip_gives, shard_gives, batch_gives, unbatch_gives, cache_gives, take_prefix,
      repeat_gives, repeat_starts, concatenate_gives; try (now apply zip_gives with reads); try now apply interleave_gives with reads.
  - apply (random_starts env seeds (over sh [])).
  - eexists. now apply cache_complete.
Qed.

(** From the same generators and caches, the shards together give each element of their input once. *)
Corollary shards_partition_their_input env q s xs sh shards : 0 < shards -> gives env q s xs -> exists part,
  (forall index, index < shards -> gives env (Pipeline (Shard shards index) [q]) (over sh [s]) (part index)) /\
  Permutation (flat_map part (seq 0 shards)) xs.
Proof. intros. exists (fun index => shard shards index xs). auto using shard_gives, shards_partition. Qed.

(** [dims] are the shapes of the components, which all the elements share. *)
Corollary unbatch_undoes_batch env q s xs sh sh' size dims :
  0 < size -> length xs < limit env -> dims <> [] -> Forall (fun e => map shape e = dims) xs -> gives env q s xs ->
  gives env (Pipeline Unbatch [Pipeline (Batch size false) [q]]) (over sh' [over sh [s]]) xs.
Proof.
  intros S L D Alike G. assert (F := pieces_stack size xs dims S D Alike). destruct (unstack_all _ F) as [U E].
  rewrite <- (proj1 (concat_pieces size S xs)), <- E. apply unbatch_gives; auto using batch_gives.
  rewrite map_length. exact (Nat.le_lt_trans _ _ _ (pieces_length size xs S) L).
Qed.

(** The first pass completes the cache, and every later one repeats it, whatever the input
    would give by then. TensorFlow's cardinality must not be too small, since a cache is
    complete at that size. *)
Corollary complete_cache_repeats env q s xs sh :
  cache sh = None -> (forall n, cardinality q = Counted n -> length xs <= n) -> gives env q s xs ->
  gives_epochs env (Pipeline Cache [q]) (over sh [s]) None (fun _ => xs).
Proof. apply cache_repeats. Qed.

(** * Checkpoints *)

(** After any calls, Save and Restore give back the whole state, and so the same results
    from then on, whatever the target has drawn or cached. So do Snapshot and Resume.
    TensorFlow's checkpoint does so if and only if the state is [storable]. *)
Theorem checkpoint_continues env p s : reachable env p s ->
  fits p s /\
  (forall target, fits p target -> restore env p (save s) target = s) /\
  resume env p (save s) = s /\
  (storable p s <-> forall target, fits p target -> deserialize env p (serialize s) target = s).
Proof. intros F%reachable_fits. unfold resume. auto 6 using restore_save, unused_fits, deserialize_iff. Qed.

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

Definition real := Setting philox_sample 100.
Definition seed42 := Seeds (87654321, 42)%N true.
Definition numbers := map number.
Definition upto n := Pipeline (Range 0 n 1) [].
Definition after p st := Pipeline st [p].
Infix "|>" := after (at level 50, left associativity).
Definition shuffled := upto 5 |> Shuffle 5 (Some 1) seed42.
Definition new_gives p := gives real p (unused p).
Definition state_after n p := after_reads real p n (open real p (unused p)).

Ltac by_reading := apply gives_means_reads; vm_compute; reflexivity.

(** range(5).shuffle(5, seed=42).repeat(2) *)
Example shuffle_as_in_tensorflow : new_gives (upto 5 |> Shuffle 5 (Some 2) seed42) (numbers [0; 4; 1; 3; 2; 3; 4; 1; 0; 2]%Z).
Proof. by_reading. Qed.

(** The theorems chain: a shuffled range ends from every state, each time with five elements. *)
Example a_shuffle_always_ends s : fits shuffled s -> exists xs, gives real shuffled s xs /\ length xs = 5.
Proof.
  inversion 1 as [? ? sh c states G0 C O L F]. destruct states as [|u []]; try discriminate L.
  destruct (finite_pipelines_have_epochs real (upto 5) (eq (range 0 5 1))) with (count := 1) (s := u) as (epoch & G & E);
    [intros; eexists; split; [now apply range_gives|reflexivity] | exact (F 0 _ eq_refl)|].
  destruct (shuffle_permutes_any_input real _ _ 5 _ seed42 sh _ 1 G) as (orders & P & _ & Ends); [repeat split; cbn; lia || discriminate | constructor|].
  exists (concat orders). split; [exact (Ends eq_refl)|]. inversion P as [|? order ? ? Q N]. inversion N.
  cbn [concat]. rewrite app_nil_r, <- Q, <- E; auto.
Qed.

(** An input whose two epochs have different elements. *)
Example epochs_can_differ :
  let q := shuffled |> Take (Some 2) in
  let epoch i := numbers (if i =? 0 then [0; 4]%Z else [3; 4]%Z) in
  gives_epochs real q (unused q) (Some 2) epoch /\ can_shuffle real 3 (Some 2) epoch.
Proof.
  intros q epoch. split; [|unfold can_shuffle; cbn; repeat split; easy || lia].
  exists (fun i => Nat.iter i (fun s => drop (after_reads real q 3 (open real q s))) (unused q)). split; [easy|].
  intros [|[|]] B; [| |easy]; apply yields_results; now vm_compute.
Qed.

(** A cached shuffle meets the hypotheses of [complete_cache_repeats], and so is an
    input for an endless shuffle or Repeat. *)
Example epochs_can_be_endless :
  let epoch (_ : nat) := numbers [0; 4; 1; 3; 2]%Z in
  gives_epochs real (shuffled |> Cache) (unused (shuffled |> Cache)) None epoch /\ can_shuffle real 3 None epoch.
Proof.
  split; [|unfold can_shuffle; cbn; repeat split; easy || lia].
  apply (complete_cache_repeats real shuffled (unused shuffled)); [easy | now intros n [= <-] | by_reading].
Qed.

(** With a buffer of 2, output 0 can be input 1. *)
Example window_is_reached :
  let p := upto 5 |> Shuffle 2 (Some 1) seed42 in starts_with (Setting (fun _ _ => 1%N) 100) p (unused p) (numbers [1%Z]).
Proof. reflexivity. Qed.

(** By way of [unbatch_undoes_batch] and the clause on Zip, with one input that never ends. *)
Example a_zip_is_batched_and_unbatched :
  new_gives (Pipeline Zip [upto 3; shuffled |> Repeat None] |> Batch 2 false |> Unbatch) (zip_all (numbers [0; 1; 2]%Z) [numbers [0; 4; 1; 3; 2]%Z]).
Proof.
  apply (unbatch_undoes_batch real _ (over _ [unused (upto 3); unused (shuffled |> Repeat None)])) with (dims := [[]; []]); [lia | cbn; lia | easy | repeat constructor|].
  apply (zip_gives real _ 4); [cbn; lia| |cbn; lia]. split; [easy|].
  intros [|[|[]]] q [= <-]; [left; by_reading | right; split; [cbn; lia | vm_compute; reflexivity]].
Qed.

(** By way of the clause on DirectedInterleave. Input 0 ends, and is passed over. *)
Example a_selector_chooses :
  let selector := Pipeline (Slices [Rows (map Number [0; 1; 0; 1]%Z)]) [] in
  new_gives (Pipeline (DirectedInterleave false) [selector; upto 1; shuffled |> Shard 2 1]) (numbers [0; 4; 3]%Z).
Proof.
  apply (interleave_gives real _ 5 false _ _ [0; 1; 0; 1] [numbers [0%Z]; numbers [4; 3]%Z]); [cbn; lia | cbn; lia | repeat constructor| |cbn; lia].
  split; [easy|]. intros [|[|[|[]]]] q [= <-]; left; by_reading.
Qed.

Lemma reads_reach env p n : forall s, reachable env p s -> reachable env p (after_reads env p n s).
Proof. induction n; cbn [after_reads]; auto using by_read. Qed.

(** shuffle.cache.repeat.batch in its first epoch, beside a range. *)
Example checkpoint_is_storable :
  let p := Pipeline Zip [upto 9; shuffled |> Cache |> Repeat None |> Batch 2 false] in
  reachable real p (state_after 2 p) /\ storable p (state_after 2 p).
Proof.
  split; [apply reads_reach, by_open, when_new|]. vm_compute.
  repeat (constructor; [easy|]; intros [|[|[]]] q [= <-]; unfold input; cbn [nth]).
Qed.

(** shuffle.batch.repeat, just after a short batch: the batch has dropped the shuffle,
    whose generator TensorFlow's checkpoint then leaves out. Save has it. *)
Example checkpoint_can_stray :
  let p := shuffled |> Batch 2 false |> Repeat None in
  let s := state_after 3 p in
  reachable real p s /\ ~ storable p s /\ results real p 1 (deserialize real p (serialize s) (unused p)) <> results real p 1 s.
Proof.
  intros p s. assert (R : reachable real p s) by apply reads_reach, by_open, when_new.
  assert (D : results real p 1 (deserialize real p (serialize s) (unused p)) <> results real p 1 s) by (vm_compute; discriminate).
  clearbody s. refine (conj R (conj _ D)). intros S. apply D. rewrite (proj1 (deserialize_iff real p s (reachable_fits _ _ _ R)) S _ (unused_fits p)). reflexivity.
Qed.

Example counter_goes_round : serve [10; 11; 12] 0 [7; 8; 9] = [(7, Some 11); (8, Some 12); (9, Some 10)].
Proof. reflexivity. Qed.

Example nested_optionals_add :
  let nested n := Something (Cons (Something (Cons (Plain (Numeric 0) [] [n]) Nil)) (Cons Nothing Nil)) in
  from_value (Cons Nothing Nil) <> None /\ numeric (nested 1%Z) /\ add (nested 1%Z) (nested 2%Z) = Some (nested 3%Z).
Proof. easy. Qed.

(** Random123's answer for the key and the counter 0. *)
Example philox_as_in_random123 : philox 0 0 = (0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8)%N.
Proof. vm_compute. reflexivity. Qed.
