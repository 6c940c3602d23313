"""Attention, selection and tagging layers, in `keras.ops`. Import this before loading a model."""

from keras_uncertainty.layers import compatibility, distribution
from keras_uncertainty.layers.attention import Attention
from keras_uncertainty.layers.attention_loss import AttentionLoss
from keras_uncertainty.layers.attention_via_attention import AttentionViaAttention
from keras_uncertainty.layers.averages import AttentionAverage, KMaxAverage
from keras_uncertainty.layers.coarse_co_attention import CoarseCoAttention
from keras_uncertainty.layers.cue_tagger import CueTagger
from keras_uncertainty.layers.cue_verdict import CueVerdict
from keras_uncertainty.layers.dilated_tagger import DilatedTagger
from keras_uncertainty.layers.external_attention import ExternalAttention
from keras_uncertainty.layers.fine_co_attention import FineCoAttention
from keras_uncertainty.layers.hierarchical_attention import HierarchicalAttention
from keras_uncertainty.layers.internal_attention import InternalAttention
from keras_uncertainty.layers.k_max_per_dim import KMaxPerDim
from keras_uncertainty.layers.k_max_sequence import KMaxSequence
from keras_uncertainty.layers.kind_verdict import KindVerdict
from keras_uncertainty.layers.label_wise_attention import LabelWiseAttention
from keras_uncertainty.layers.masked_conv import MaskedConv1D
from keras_uncertainty.layers.named_outputs import NamedOutputs
from keras_uncertainty.layers.scope_pointer import ScopePointer
from keras_uncertainty.layers.self_attention import SelfAttention

__all__ = [
    "Attention",
    "AttentionAverage",
    "AttentionLoss",
    "AttentionViaAttention",
    "CoarseCoAttention",
    "CueTagger",
    "CueVerdict",
    "DilatedTagger",
    "ExternalAttention",
    "FineCoAttention",
    "HierarchicalAttention",
    "InternalAttention",
    "KMaxAverage",
    "KMaxPerDim",
    "KMaxSequence",
    "KindVerdict",
    "LabelWiseAttention",
    "MaskedConv1D",
    "NamedOutputs",
    "ScopePointer",
    "SelfAttention",
    "compatibility",
    "distribution",
]
