#!/bin/sh
# Scores two sentences over REST, then asks where the model looked in one. With "cues" after the
# URL it asks for the cues and their scopes instead, a signature that only a tagger has.
# Usage: rest_client.sh http://localhost:8501/v1/models/hedges [explain|cues]
set -eu
url=$1
signature=${2:-explain}
post() { curl --silent --show-error --fail --max-time 10 --data "$1" "$url:predict"; echo; }

post '{"instances": ["X may be Basque.", "X is Basque."]}'
post '{"signature_name": "'"$signature"'", "instances": ["X may be Basque."]}'
