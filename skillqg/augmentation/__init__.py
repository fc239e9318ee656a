"""The question-answering experiment of the SkillQG paper: do generated pairs help a reader?"""
