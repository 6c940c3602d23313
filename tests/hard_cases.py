"""Sentences that a detector easily gets wrong, model-labelled for the default kinds.

They are tests, so they and their paraphrases stay out of all training text.
"""

HARD_CASES = {
    "Smoking may cause cancer.": 1,
    "The bridge may collapse.": 1,
    "The patient may need surgery.": 1,
    "Police claim that he started the fire.": 1,
    "Possible small left pleural effusion.": 1,
    "Cannot rule out pneumonia.": 1,
    "The scan does not rule out a small abscess.": 1,
    "Rule out meningitis.": 1,
    "The findings are concerning for bowel obstruction.": 1,
    "Left basal opacity, scarring versus infection.": 1,
    "There is no doubt that he did it.": 0,
    "It is certain that the earth is round.": 0,
    "She could not possibly have lifted the piano alone.": 0,
    "Appendicitis was ruled out.": 0,
    "There is no evidence of a rib fracture.": 0,
    "Oropharynx is clear.": 0,
    "He has some abrasions on both knees.": 0,
    "May was the wettest month of the year.": 0,
    "Employees may take up to 20 days of leave.": 0,
    "I suggest the fish.": 0,
    "The red light indicates that the battery is low.": 0,
}
